// SPDX-License-Identifier: Apache-2.0
// What changed between two sets of results.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/ratios.hpp"
#include "analysis/diff/results/results.hpp"
#include "analysis/selection.hpp"

namespace quern::analysis {

/// In the order in which they are shown.
enum class Verdict : std::uint8_t { slower, removed, added, faster, unsure, same };
inline constexpr std::array<std::string_view, 6> verdict_names{"slower", "removed", "added",
                                                               "faster", "unsure",  "same"};

struct Comparison {
  struct Side {
    std::string source;
    std::size_t executions = 0;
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
    std::optional<Seconds> base;       ///< this and `next` are on that basis, as measured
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
  };

  Side base;
  Side next;
  bool is_of_benchmarks = false;
  bool interleaved = false;
  double shared_ratio = 1;  ///< see Ratios::shared
  bool is_shared_firm = false;
  std::vector<Change> changes;
  std::vector<CountChange> counts;
  std::vector<Warning> warnings;
};

/// What takes less than the filter's `min_share` is listed, but does not matter. What is called
/// only a few times needs ten times that share. Throws model::Error if one side is of benchmarks
/// and the other is not.
Comparison compare(const Results& base, const Results& next, const Filter& filter,
                   bool interleaved);

}  // namespace quern::analysis
