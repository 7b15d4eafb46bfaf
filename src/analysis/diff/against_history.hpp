// SPDX-License-Identifier: Apache-2.0
// Judges a new result by how much the same kernels varied in the results before it.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/diff/ratios.hpp"
#include "analysis/history/history.hpp"

namespace quern::analysis {

/// With fewer results, too little is known of the noise between them.
inline constexpr std::size_t least_of_a_history = 8;

struct RecentResults {
  const History* history;
  std::vector<std::uint32_t> entries;  ///< in order

  [[nodiscard]] const Point* latest_of(const Results::Key& key) const;
};

/// The latest that are of the same program as `next`, and from its kind of machine. If
/// enough are from its very host, only those are taken.
RecentResults recent_results(const History& history, const Results& next);

/// The base of each pair is from the latest of the `recent` results that has it.
LogRatios ratios_against(const RecentResults& recent, const std::vector<TimedPair>& pairs);

}  // namespace quern::analysis
