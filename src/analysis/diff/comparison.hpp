// SPDX-License-Identifier: Apache-2.0
// What changed between two sets of results.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/against_history.hpp"
#include "analysis/results/results.hpp"
#include "analysis/selection.hpp"

namespace quern::analysis {

enum class Verdict : std::uint8_t { slower, removed, added, faster, unsure, same };
inline constexpr std::array<std::string_view, 6> verdict_names{"slower", "removed", "added",
                                                               "faster", "unsure",  "same"};

/// What a ratio is of: the mean call, or all the calls of an execution.
enum class Basis : std::uint8_t { mean, total };

/// How the two sides were measured, which decides what can be concluded.
enum class Design : std::uint8_t { stored, in_turns, history };

struct Comparison {
  struct Side {
    std::string source;
    std::size_t executions = 0;  ///< or the results of a history
    std::vector<std::string> flaws;
  };

  /// Of new over base.
  struct Interval {
    double low = 1;
    double high = 1;
  };

  /// In the time of one call, unless its basis is the total.
  struct Change {
    Results::Kind kind{};
    std::string label;
    std::string name;
    Verdict verdict = Verdict::unsure;
    Basis basis = Basis::mean;
    std::optional<double> ratio;
    std::optional<Interval> interval;  ///< nothing where executions are too few
    bool is_beyond_noise = false;      ///< slower, if perhaps only through the machine
    std::optional<Seconds> base;       ///< `ratio` is `next` over this
    std::optional<Seconds> next;
    double share = 0;  ///< the greater side's: a kernel's of all kernels, a region's of the run
    bool matters = true;
    bool is_rare = false;  ///< called only a few times in an execution

    [[nodiscard]] bool is_leaf() const { return kind <= Results::Kind::benchmark; }
  };

  /// For one execution.
  struct CountChange {
    const Column* measure;
    std::string subject;
    double base;
    double next;

    /// As a fraction, or 0 if it is not exact. What has a new name may only have moved, so all such
    /// subjects have one growth: what they have more than the vanished ones, over the sum of all.
    double growth = 0;
  };

  Side base;
  Side next;
  bool is_of_benchmarks = false;
  Design design = Design::stored;
  double shared_ratio = 1;                       ///< that of the median kernel
  bool is_shared_firm = false;                   ///< whether that kernel is slower or faster
  std::optional<std::string> newly_failed_case;  ///< its label and its message
  std::vector<Change> changes;                   ///< the greatest first
  std::vector<CountChange> counts;
  std::vector<Warning> warnings;
};

/// What takes less than the filter's `min_share` is listed, but does not matter. What is called
/// only a few times needs ten times that share. Throws model::Error if one side is of benchmarks
/// and the other is not.
Comparison compare(const Results& base, const Results& next, const Filter& filter, Design design);

/// `latest` is the last of the `recent` results.
Comparison compare(const RecentResults& recent, Results latest, const Results& next,
                   const Filter& filter);

}  // namespace quern::analysis
