// SPDX-License-Identifier: Apache-2.0
// The evidence on a GPU's kernel in words, with each figure beside the card's limit.
#include <fmt/format.h>

#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::GpuEvidence;

std::string traffic_text(const GpuEvidence& gpu, std::optional<double> bytes,
                         std::optional<double> limit) {
  const std::optional<double> load = gpu.load_of(bytes, limit);
  if (!bytes || !limit || !load) return {};
  return fmt::format("{} at {}, which is {} of {}", rough_size_text(*bytes),
                     speed_text(*bytes / gpu.duration.count()), share_text(*load),
                     speed_text(*limit));
}

std::string operations_text(const GpuEvidence& gpu, std::optional<double> operations,
                            double limit) {
  const double load = gpu.load_of(operations, limit).value_or(0);
  if (load < 0.0005) return {};
  return fmt::format("{:.3g} trillion operations a second, which is {} of {:.3g}",
                     load * limit / 1e12, share_text(load), limit / 1e12);
}

std::string launch_text(const GpuEvidence& gpu) {
  return fmt::format(
      "{:.0f} blocks of {:.0f} threads for {}, with {} registers and {} of shared memory",
      gpu.blocks(), gpu.block_threads(), time_text(gpu.duration), gpu.shape.registers,
      size_text(gpu.shape.shared_bytes));
}

std::string occupancy_text(const GpuEvidence& gpu) {
  const auto [most, bound] = gpu.most_occupancy;
  return fmt::format("occupancy {}at most {}{}",
                     gpu.occupancy ? share_text(*gpu.occupancy) + ", of " : "", share_text(most),
                     most < 1 ? fmt::format(" because of its {}", name_of(bound)) : "");
}

std::string share_or_nothing(std::optional<double> share, double least, std::string_view what) {
  return share && *share >= least ? fmt::format("{} {}", share_text(*share), what) : "";
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> findings_of(const GpuEvidence& gpu) {
  return {{"Launch", launch_text(gpu)},
          {"Warps", occupancy_text(gpu)},
          {"Memory", traffic_text(gpu, gpu.memory_bytes, gpu.card.memory_bytes_per_s)},
          {"L2", traffic_text(gpu, gpu.l2_bytes, gpu.l2_bytes_per_s)},
          {"Sectors", share_or_nothing(gpu.sector_use, 0, "of each is used")},
          {"Double", operations_text(gpu, gpu.double_operations, gpu.double_operations_per_s())},
          {"Float", operations_text(gpu, gpu.float_operations, gpu.float_operations_per_s())},
          {"Spills", share_or_nothing(gpu.local_share, 0.001,
                                      "of its memory instructions load local memory")},
          {"Atomics", share_or_nothing(gpu.atomic_load, 0.01,
                                       "of the cycles of the busiest part of L2 take one")}};
}

}  // namespace quern::report
