// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/breakdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/metrics.hpp"
#include "analysis/totals/devices.hpp"
#include "analysis/totals/times.hpp"

namespace quern::analysis {

std::vector<Cost> break_down(const model::Process& process, const Process& entry) {
  const std::vector<Seconds> self = self_times(process);
  const std::vector<std::uint32_t> threads = thread_numbers(process);
  const Seconds empty_kernel = empty_kernel_of(process);
  const auto measured = measure_nodes(process);
  std::set<std::uint32_t> counted{0};
  for (std::size_t index = 0; index < threads.size(); ++index) {
    if (is_work(process.nodes[index].kind)) counted.insert(threads[index]);
  }

  std::map<std::pair<std::uint32_t, std::optional<PathIndex>>, Cost> costs;
  // A running process may have more nodes by now.
  for (std::size_t index = 0; index < std::min(threads.size(), entry.paths.size()); ++index) {
    const model::Node& node = process.nodes[index];
    const std::optional<PathIndex> path = entry.paths[index];
    if (node.kind == Kind::section || node.kind == Kind::device_idle ||
        (!path && counted.count(threads[index]) == 0))
      continue;
    Cost& cost =
        costs.try_emplace({threads[index], path}, Cost{threads[index], path}).first->second;
    const bool has_own_path =
        node.parent && path != entry.paths[static_cast<std::size_t>(*node.parent)];
    cost.calls += has_own_path ? node.calls : 0;
    cost.bytes += has_own_path ? node.bytes : 0;
    if (const auto values = measured.find(static_cast<model::NodeIndex>(index));
        values != measured.end())
      combine(cost.metrics, values->second);
    if (format::is_on_device(node.kind)) {
      cost.device_self += device_time_of(node, empty_kernel);
    } else {
      cost.total += has_own_path || !node.parent ? elapsed(node) : Seconds{};
      cost.self += self[index];
    }
  }
  std::vector<Cost> list;
  list.reserve(costs.size());
  for (const auto& [place, cost] : costs) list.push_back(cost);
  return list;
}

std::vector<Seconds> device_self_times(const Summary& summary) {
  std::vector<Seconds> self;
  for (const Path& path : summary.tree) {
    self.push_back(path.device);
    if (!path.parent) continue;
    Seconds& above = self[static_cast<std::size_t>(*path.parent)];
    above = std::max(above - path.device, Seconds{});
  }
  return self;
}

std::vector<std::uint32_t> thread_numbers(const model::Process& process) {
  std::vector<std::uint32_t> numbers;
  std::uint32_t others = 0;
  numbers.reserve(process.nodes.size());
  for (const model::Node& node : process.nodes) {
    numbers.push_back(node.parent        ? numbers[static_cast<std::size_t>(*node.parent)]
                      : node.main_thread ? 0
                                         : ++others);
  }
  return numbers;
}

std::string thread_name(std::uint32_t number) {
  return number == 0 ? "main thread" : fmt::format("thread {}", number);
}

std::string process_name(const Summary& summary, const Process& entry) {
  const std::string_view program = entry.command.empty() ? "" : entry.command.front();
  return fmt::format(
      "{}{} on {}, pid {}{}", entry.rank ? fmt::format("rank {}: ", *entry.rank) : "",
      or_unnamed(program.substr(program.rfind('/') + 1)), entry.host, entry.pid,
      summary.executions.size() > 1 ? fmt::format(", execution {}", entry.execution) : "");
}

}  // namespace quern::analysis
