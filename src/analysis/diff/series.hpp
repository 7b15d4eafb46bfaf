// SPDX-License-Identifier: Apache-2.0
// What the estimates of a change start from: one figure of a kernel, for each execution.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "analysis/diff/results/results.hpp"

namespace quern::analysis {

/// With fewer executions on a side, nothing is known of its noise.
inline constexpr std::size_t least_executions = 3;

/// With fewer leaves, nothing tells the machine's change from the code's.
inline constexpr std::size_t least_controls = 8;

/// How far a kernel's pace may differ between two runs, which no number of executions can show.
inline constexpr double drift_of_one = 0.03;

struct TimedPair {
  const Results::Timed* base;
  const Results::Timed* next;
  bool is_leaf;  ///< a kernel or a benchmark, as opposed to what holds them
  bool matters;  ///< takes enough of the time to be judged, and to judge the machine by
  double slack;  ///< a further allowance, as a fraction
};

/// The logarithms of one figure, by execution.
using Series = std::map<std::size_t, double>;
using Sides = std::array<Series, 2>;

using Figure = std::optional<Seconds> (*)(const Results::Sample&);
std::optional<Seconds> mean_call(const Results::Sample& sample);
std::optional<Seconds> median_call(const Results::Sample& sample);
std::optional<Seconds> fastest_call(const Results::Sample& sample);

/// Nothing if a side has too few executions with that figure.
std::optional<Sides> series_of(const TimedPair& pair, Figure figure);
std::vector<double> values_of(const Series& series);

/// The margin of a sum of independent errors.
template <typename... Margins>
double together(Margins... margins) {
  return std::sqrt((... + (margins * margins)));
}

}  // namespace quern::analysis
