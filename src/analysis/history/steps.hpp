// SPDX-License-Identifier: Apache-2.0
// Finds where one series moves to another level and stays there. A time is only ever compared with
// others from the same kind of machine.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/history/history.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {

/// A level must hold for this many results to be lasting.
inline constexpr std::size_t least_of_a_level = 3;

/// A part of a series, and the first point after a step in it.
struct Boundary {
  std::size_t begin;
  std::size_t at;
  std::size_t end;
};

/// In order. Each reaches from the step before it to the one after.
std::vector<Boundary> find_steps(const Points& points);

struct StepSize {
  Estimate change;                       ///< in the logarithm of the time
  double before = 0;                     ///< the level, on the commonest kind of machine
  std::optional<std::uint32_t> machine;  ///< if the kinds disagree, the one that this is of
};

/// Nothing if no kind of machine is on both sides.
std::optional<StepSize> size_of_step(const Points& points, Boundary boundary);

/// For each point from `boundary.begin` on, how likely the step is to be just before it. The most
/// is 1.
std::vector<double> likelihoods_of_step(const Points& points, Boundary boundary);

/// Each point's distance from the median of its kind of machine between two of the `steps`.
Points without_levels(Points points, const std::vector<std::size_t>& steps);

std::vector<std::size_t> places_of(const std::vector<Boundary>& boundaries);

}  // namespace quern::analysis
