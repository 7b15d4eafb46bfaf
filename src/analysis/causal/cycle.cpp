// SPDX-License-Identifier: Apache-2.0
#include "analysis/causal/cycle.hpp"

#include <algorithm>
#include <numeric>

namespace quern::analysis {

std::uint64_t cycle_of(std::vector<Rhythm> rhythms) {
  constexpr double negligible_share = 0.01;
  constexpr std::uint64_t longest_cycle = std::uint64_t{1} << 40U;
  std::sort(rhythms.begin(), rhythms.end(),
            [](const Rhythm& a, const Rhythm& b) { return a.gap > b.gap; });

  // The rarest work is ignored for as long as all of it together is negligible.
  double ignored = 0;
  std::uint64_t rarest = 0;
  std::uint64_t cycle = 1;
  for (const Rhythm& rhythm : rhythms) {
    if (rhythm.gap == 0 || rhythm.gap > longest_cycle) continue;
    if (ignored + rhythm.share < negligible_share) {
      ignored += rhythm.share;
    } else if (rarest == 0) {
      cycle = rarest = rhythm.gap;
    } else if (const std::uint64_t factor = rhythm.gap / std::gcd(cycle, rhythm.gap);
               factor <= 4 * rarest / cycle) {
      // Gaps of 20 and 50 repeat after 100. Beyond that, the commoner work evens out anyway.
      cycle *= factor;
    }
  }
  return cycle;
}

}  // namespace quern::analysis
