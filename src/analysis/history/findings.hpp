// SPDX-License-Identifier: Apache-2.0
// The lasting changes in a history. docs/reference/history.md has the method.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/history/history.hpp"

namespace quern::analysis {

/// One kernel's step. Ratios are of the time after it over the time before.
struct LastingChange {
  std::size_t series;
  std::uint32_t entry;  ///< its first result after the change
  double ratio;
  double low;
  double high;
  Seconds before;                        ///< the mean call
  double ratio_of_calls;                 ///< in one execution
  std::optional<std::uint32_t> machine;  ///< if other kinds do not show it
};

/// The kernels that moved together.
struct Finding {
  std::uint32_t entry = 0;  ///< the first result after the change

  /// The first and the last result that could be that one, for all that the noise tells.
  std::uint32_t earliest = 0;
  std::uint32_t latest = 0;

  bool is_of_machine = false;  ///< the results on both sides are of one commit
  bool is_of_all = false;      ///< nearly every kernel moved, and the same way
  double weight = 0;           ///< the sum of the changes, each by its share of the time

  /// The greatest first. Regions are listed only if no kernel moved.
  std::vector<LastingChange> changes;
  std::optional<double> ratio_of_run;
};

/// A kind of machine that results come from.
struct MachineUse {
  std::size_t results = 0;
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  /// Of the median kernel there, over its time in the result before from an earlier kind.
  std::optional<double> ratio;

  /// No earlier kind is used after `first`, so a change of the code there cannot be seen.
  bool replaces_others = false;
};

struct Findings {
  std::vector<Finding> list;  ///< the greatest first
  std::vector<MachineUse> machines;
  std::vector<bool> is_shown;  ///< for each series, whether the filter keeps it
  std::size_t too_short = 0;   ///< of those, how many have too few results to show a change
};

/// Leaves out what changes by less than `least_change`, a fraction.
Findings find_changes(const History& history, const Filter& filter, double least_change);

}  // namespace quern::analysis
