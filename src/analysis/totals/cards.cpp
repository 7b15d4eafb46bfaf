// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/cards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/stable_order.hpp"
#include "analysis/warnings.hpp"

namespace quern::analysis {
namespace {

/// Marks the uses of one card that overlap, and returns how long the card was in use.
Seconds wall_of_card(std::vector<Gpu*>& uses) {
  sort_stably(uses, [](const Gpu* a, const Gpu* b) {
    return std::tie(a->execution, a->started_unix) < std::tie(b->execution, b->started_unix);
  });
  Seconds wall{};
  for (std::size_t first = 0, next = 0; first < uses.size(); first = next) {
    const auto start_of = [&](std::size_t use) {
      return uses[use]->started_unix - uses[first]->started_unix;
    };
    Seconds length{};
    Seconds busy{};
    do {
      length = std::max(length, start_of(next) + uses[next]->wall);
      busy += uses[next++]->device.busy;
    } while (next < uses.size() && uses[next]->execution == uses[first]->execution &&
             start_of(next) < length);
    for (std::size_t use = first; use < next; ++use) uses[use]->sharers = next - first;
    // A kernel that was interrupted lasts through the others' turns, which then count twice.
    wall += std::max(length, busy);
  }
  return wall;
}

}  // namespace

void count_cards(Summary& summary) {
  DeviceSummary& device = summary.device;
  std::map<std::string_view, std::vector<Gpu*>> known;
  for (Gpu& gpu : device.gpus) {
    if (!gpu.uuid.empty()) {
      known[gpu.uuid].push_back(&gpu);
    } else {
      ++device.cards;
      device.wall += gpu.wall;
    }
  }
  std::size_t shared = 0;
  for (auto& [uuid, uses] : known) {
    ++device.cards;
    device.wall += wall_of_card(uses);
    std::size_t sharers = 1;
    for (const Gpu* use : uses) sharers = std::max(sharers, use->sharers);
    shared += sharers > 1 ? 1 : 0;
    device.most_sharers = std::max(device.most_sharers, sharers);
  }
  if (shared == 0) return;
  add_warning(summary.warnings, "gpu-time-shared", shared,
              fmt::format("{} processes took turns on one GPU. A kernel's time can include its "
                          "wait for the others, so equal work may look unequal.",
                          device.most_sharers));
}

}  // namespace quern::analysis
