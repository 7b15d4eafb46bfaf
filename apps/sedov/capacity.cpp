// SPDX-License-Identifier: Apache-2.0
#include "capacity.hpp"

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace sedov {
namespace {

constexpr std::string_view remedy = " Use a smaller mesh, or more hosts or GPUs.";

// The first covers all the Views, and the lists and mirrors that the set-up fills them from. Where
// the Views are on a GPU, the host needs only the second.
constexpr double bytes_per_node = 512;
constexpr double host_bytes_per_node_of_a_gpu = 48;

std::string in_gib(double bytes) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << bytes / (1 << 30) << " GiB";
  return text.str();
}

struct Limit {
  double bytes = std::numeric_limits<double>::infinity();
  int group = 0;  ///< the same for ranks that share it
};

// Batch systems and containers set their limit on the process's control group or on one above it.
Limit control_group_limit() {
  Limit limit;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.rfind("0::", 0) == 0;
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::string root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find(":/") + 1);;
         group = group.parent_path()) {
      std::ifstream file(root + group.string() +
                         (is_unified ? "/memory.max" : "/memory.limit_in_bytes"));
      if (double bytes = 0; file >> bytes && bytes <= limit.bytes) {
        limit = {bytes, static_cast<int>(hash_value(group) % std::numeric_limits<int>::max())};
      }
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

double available_bytes() {
  std::ifstream memory("/proc/meminfo");
  for (std::string word; memory >> word;) {
    if (double kib = 0; word == "MemAvailable:" && memory >> kib) return 1024 * kib;
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

void check_capacity(const Partition& partition, bool fields_are_on_host, const World& world) {
  double nodes = 1;  // in floating point, since this may be absurdly many
  for (std::size_t axis = 0; axis < 3; ++axis) nodes *= partition.elements.extent(axis) + 1.0;
  const double own = nodes * (fields_are_on_host ? bytes_per_node : host_bytes_per_node_of_a_gpu);
  const double on_this_host = world.sum_on_this_host(own);
  const Limit limit = control_group_limit();
  const double in_this_group = world.sum_on_this_host(own, limit.group);
  world.together([&] {
    for (const auto& [needed, available] :
         {std::pair(on_this_host, available_bytes()), std::pair(in_this_group, limit.bytes)}) {
      if (needed <= available) continue;
      throw std::runtime_error("the mesh does not fit in memory: it needs " + in_gib(needed) +
                               " where " + in_gib(available) + " is available." +
                               std::string(remedy));
    }
    // Each element has eight rows of corner forces.
    if (8 * nodes >= std::numeric_limits<int>::max()) {
      throw std::runtime_error(
          "the mesh does not fit in 32-bit indices, which allow a rank 268 million nodes. Use more "
          "ranks.");
    }
  });
}

std::string allocation_failure(const Partition& partition, std::string_view reason) {
  const double bytes = bytes_per_node * static_cast<double>(nodes_of(partition.elements).size());
  return "the mesh does not fit in memory: a rank needs " + in_gib(bytes) + " (" +
         std::string(reason.substr(0, reason.find('\n'))) + ")." + std::string(remedy);
}

}  // namespace sedov
