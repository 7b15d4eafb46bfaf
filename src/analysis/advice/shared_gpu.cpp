// SPDX-License-Identifier: Apache-2.0
// Ranks that take turns on one GPU while another of their host has no work.
#include "analysis/advice/rules.hpp"
#include "analysis/totals/ranks.hpp"

namespace quern::analysis::advice {
namespace {

struct GpuUse {
  std::vector<std::int32_t> ranks;
  Seconds busy{};
};

std::map<std::string_view, GpuUse> gpus_of(const std::vector<const Process*>& neighbours) {
  std::map<std::string_view, GpuUse> gpus;
  for (const Process* process : neighbours) {
    const Resources& resources = process->resources;
    for (const std::string_view gpu : resources.gpus) gpus.try_emplace(gpu);
    for (const auto& [number, busy] : resources.gpus_busy) {
      if (number >= resources.gpus.size()) continue;
      gpus[resources.gpus[number]].ranks.push_back(process->rank.value_or(0));
      gpus[resources.gpus[number]].busy += busy;
    }
  }
  return gpus;
}

}  // namespace

Findings shared_gpu(const AdviceInput& input) {
  Findings findings;
  for (const std::vector<const Process*>& neighbours : input.neighbourhoods()) {
    const std::map<std::string_view, GpuUse> gpus = gpus_of(neighbours);
    const GpuUse* fullest = nullptr;
    std::size_t unused = 0;
    Seconds busy{};
    for (const auto& [identity, use] : gpus) {
      unused += use.ranks.empty() ? 1U : 0U;
      busy += use.busy;
      if (fullest == nullptr || use.ranks.size() > fullest->ranks.size()) fullest = &use;
    }
    if (unused == 0 || fullest->ranks.size() < 2) continue;
    if (findings.empty()) {
      findings.push_back({neighbours.front()->host, std::nullopt,
                          fmt::format("On {}, {} share one GPU while {} of the {} {} idle",
                                      neighbours.front()->host, ranks_text(fullest->ranks), unused,
                                      gpus.size(), unused == 1 ? "is" : "are"),
                          "Give each rank its own, as with srun --gpus-per-task=1. Kokkos does "
                          "that itself, unless all are given one --kokkos-device-id."});
    }
    // A rank's kernels last through the others' turns, so its busy time would shrink with them.
    const std::size_t fewest_on_one = (neighbours.size() + gpus.size() - 1) / gpus.size();
    findings.front().saves += busy * (1 - static_cast<double>(fewest_on_one) /
                                              static_cast<double>(fullest->ranks.size()));
  }
  return findings;
}

}  // namespace quern::analysis::advice
