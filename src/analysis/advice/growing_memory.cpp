// SPDX-License-Identifier: Apache-2.0
// Memory that rises all through the run, because of one View.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {
namespace {

// How much the series rose, if it did so in nearly every stretch from the first in which it held
// anything. Set-up can take a while, but the work that follows it takes longer.
std::uint64_t steady_growth_of(const std::vector<std::uint64_t>& series) {
  constexpr std::ptrdiff_t stretches = 6;
  const auto first =
      std::find_if(series.begin(), series.end(), [](auto bytes) { return bytes > 0; });
  const auto peak = std::max_element(first, series.end());
  const std::ptrdiff_t length = peak - first;
  std::ptrdiff_t settled = 0;  // the time that freeing takes does not count
  for (auto at = peak; at != series.end() && at + 1 != series.end(); ++at)
    settled += at[1] > 0 && at[1] >= at[0] ? 1 : 0;
  if (length < stretches || length < 2 * settled) return 0;
  const auto most_by = [&](std::ptrdiff_t stretch) {
    return *std::max_element(first, first + stretch * length / stretches + 1);
  };
  int rises = 0;
  for (std::ptrdiff_t stretch = 1; stretch < stretches; ++stretch)
    rises += most_by(stretch + 1) > most_by(stretch) ? 1 : 0;
  return rises >= stretches - 2 ? *peak - most_by(1) : 0;
}

}  // namespace

Findings growing_memory(const AdviceInput& input) {
  Findings findings;
  for (const Space& space : input.summary().memory) {
    const std::uint64_t growth = steady_growth_of(space.series_bytes);
    if (growth < std::max<std::uint64_t>(space.largest_peak_bytes / 10, 1U << 20U)) continue;
    const View* worst = nullptr;
    for (const View& view : space.views) {
      // An array that is replaced by ever larger ones has no old copies to let go of.
      const bool piles_up = view.at_peak_bytes >= view.allocated_bytes / 4;
      if (piles_up && input.each(view.allocations) >= 10 &&
          (worst == nullptr || view.at_largest_peak_bytes > worst->at_largest_peak_bytes))
        worst = &view;
    }
    if (worst == nullptr || worst->at_largest_peak_bytes < growth / 4) continue;
    const auto path = input.path_of(space, *worst);
    findings.push_back(
        {worst->label,
         path,
         fmt::format(
             "{} memory grows all through the run, to {}, as View {} is allocated {} times{}",
             space.name, size_text(space.largest_peak_bytes), named(worst->label),
             count_text(input.each(worst->allocations)),
             input.in(path ? input.summary().at(*path).parent : path)),
         "A longer run will exhaust it: let go of the old ones, or use one again.",
         {},
         worst->at_largest_peak_bytes -
             std::min(worst->at_largest_peak_bytes, worst->allocated_bytes / worst->allocations)});
  }
  return findings;
}

}  // namespace quern::analysis::advice
