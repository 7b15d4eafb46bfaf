// SPDX-License-Identifier: Apache-2.0
// Views that are alive at a space's peak beside another that holds the same data.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {
namespace {

// An old copy is soon gone, and the peak cannot fall below what the run needs afterwards.
std::uint64_t drop_after_peak(const Space& space) {
  const std::vector<std::uint64_t>& series = space.series_bytes;
  const auto is_lower = [&](std::uint64_t bytes) { return bytes < space.largest_peak_bytes; };
  std::uint64_t later = 0;
  for (auto at = std::max_element(series.begin(), series.end()); at != series.end(); ++at)
    later = std::max(later, is_lower(*at) ? *at : 0);
  return space.largest_peak_bytes - later;
}

}  // namespace

Findings overlap_at_peak(const AdviceInput& input) {
  Findings findings;
  for (const Space& space : input.summary().memory) {
    const std::uint64_t least_bytes =
        std::max<std::uint64_t>(space.largest_peak_bytes / 10, 1U << 20U);
    for (const View& view : space.views) {
      if (view.needless_bytes < least_bytes) continue;
      const std::uint64_t saves = view.is_mirror
                                      ? view.needless_bytes
                                      : std::min(view.needless_bytes, drop_after_peak(space));
      if (saves < least_bytes) continue;
      findings.push_back(
          {view.label,
           input.path_of(space, view),
           fmt::format(
               view.is_mirror
                   ? "At the {} peak of {}, View {} doubles a View in the same space"
                   : "At the {} peak of {}, the old copy of View {} is alive beside its new one",
               space.name, size_text(space.largest_peak_bytes), named(view.label)),
           view.is_mirror
               ? "Unless both are needed, use create_mirror_view, which copies only between spaces."
               : "Give it its greatest size at the start, or use Kokkos::realloc if the old values "
                 "are not needed.",
           {},
           saves});
    }
  }
  return findings;
}

}  // namespace quern::analysis::advice
