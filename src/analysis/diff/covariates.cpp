// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/covariates.hpp"

#include <algorithm>
#include <numeric>

namespace quern::analysis {
namespace {

constexpr std::size_t least_of_both_sides = 10;  // executions

// A machine's noise has long tails, and the covariates are picked for fitting well.
constexpr double standard_errors = 6;

/// A leaf's mean calls, as the change between the sides and the wobble within them.
struct Motion {
  std::size_t pair = 0;
  double change = 0;
  std::vector<double> wobble;
  double squares = 0;  ///< of the wobble
  double weight = 0;   ///< the variance of `change`, over that of one execution
};

std::optional<Motion> motion_of(const TimedPair& pair, std::size_t index) {
  const auto sides = pair.is_leaf && pair.matters ? series_of(pair, mean_call) : std::nullopt;
  if (!sides || (*sides)[0].size() < pair.base->samples.size() ||
      (*sides)[1].size() < pair.next->samples.size())
    return std::nullopt;
  Motion motion;
  motion.pair = index;
  for (const Series& side : *sides) {
    const std::vector<double> values = values_of(side);
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    for (const double value : values) motion.wobble.push_back(value - mean);
    motion.change = mean - motion.change;
    motion.weight += 1 / count;
  }
  motion.squares =
      std::inner_product(motion.wobble.begin(), motion.wobble.end(), motion.wobble.begin(), 0.0);
  if (motion.wobble.size() < least_of_both_sides || motion.squares == 0) return std::nullopt;
  return motion;
}

// A regression in which both are measured with noise, so the slope is the ratio of their spreads.
Estimate beyond(const Motion& own, const Motion& other) {
  const double slope = std::sqrt(own.squares / other.squares);
  const double product =
      std::inner_product(own.wobble.begin(), own.wobble.end(), other.wobble.begin(), 0.0);
  const auto freedom = static_cast<double>(own.wobble.size() - 3);
  const double residual = std::max(2 * (own.squares - slope * product), 0.0) / freedom;
  const double error =
      std::sqrt(residual * (own.weight + other.change * other.change / other.squares));
  // A covariate that moved further than it wobbles may itself have been changed, and soon counts
  // for nothing.
  const double unexplained = std::abs(other.change) - 3 * std::sqrt(other.squares / freedom);
  return {own.change - slope * other.change,
          together(standard_errors * error, 8 * slope * std::max(unexplained, 0.0))};
}

}  // namespace

std::vector<std::optional<Estimate>> beyond_covariates(const std::vector<TimedPair>& pairs) {
  std::vector<Motion> motions;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (auto motion = motion_of(pairs[index], index)) motions.push_back(std::move(*motion));
  }
  std::vector<std::optional<Estimate>> estimates(pairs.size());
  for (const Motion& own : motions) {
    std::vector<Estimate> candidates;
    for (const Motion& other : motions) {
      if (&other != &own && other.wobble.size() == own.wobble.size())
        candidates.push_back(beyond(own, other));
    }
    if (candidates.size() + 1 < least_controls) continue;
    // Of three, one may have been changed too.
    const auto three = candidates.begin() + 3;
    std::partial_sort(candidates.begin(), three, candidates.end(),
                      [](const Estimate& a, const Estimate& b) { return a.margin < b.margin; });
    const double margin = candidates[1].margin;
    std::sort(candidates.begin(), three,
              [](const Estimate& a, const Estimate& b) { return a.value < b.value; });
    const double middle = candidates[1].value;
    const double discord = std::min(middle - candidates[0].value, candidates[2].value - middle);
    estimates[own.pair] = {middle, together(margin, discord, drift_of_one)};
  }
  return estimates;
}

}  // namespace quern::analysis
