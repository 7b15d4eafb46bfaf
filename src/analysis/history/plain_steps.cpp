// SPDX-License-Identifier: Apache-2.0
#include "analysis/history/plain_steps.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/history/steps.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {
namespace {

constexpr double wide_gap = 6;  // standard deviations of the noise
constexpr double by_chance = 0.003;

/// The points of one kind of machine, by their places in the series.
struct OneMachine {
  std::vector<std::size_t> places;
  std::vector<double> times;
};

// A lone point that is far from both of its neighbours says nothing of their level.
OneMachine without_stalls(const OneMachine& all, double far) {
  OneMachine kept;
  const std::vector<double>& times = all.times;
  for (std::size_t at = 0; at < times.size(); ++at) {
    if (at > 0 && at + 1 < times.size() && times[at] > std::max(times[at - 1], times[at + 1]) + far)
      continue;
    kept.places.push_back(all.places[at]);
    kept.times.push_back(times[at]);
  }
  return kept;
}

// For how many points the shorter side of the jump before `at` stays on its side.
std::size_t shorter_level(const std::vector<double>& times, std::size_t at) {
  constexpr std::size_t enough = 50;
  const double middle = (times[at - 1] + times[at]) / 2;
  const bool rises = times[at] > middle;
  std::size_t length = 1;
  while (length < enough && length < at && at + length < times.size() &&
         (times[at + length] > middle) == rises && (times[at - 1 - length] > middle) != rises)
    ++length;
  return length;
}

// A machine with two speeds jumps too, and may by chance stay at one for a while. The series' other
// jumps of that size tell how likely that is.
void add_plain_steps(const OneMachine& all, std::map<std::size_t, std::size_t>& steps) {
  constexpr auto side = static_cast<std::ptrdiff_t>(least_of_a_level);
  std::vector<double> jumps(all.times.size());
  std::adjacent_difference(all.times.begin(), all.times.end(), jumps.begin(),
                           [](double a, double b) { return std::abs(a - b); });
  jumps.erase(jumps.begin());
  std::sort(jumps.begin(), jumps.end());
  const double far = wide_gap * std::max(robust_deviation(jumps) / std::sqrt(2.0), 1e-3);
  const auto [places, times] = without_stalls(all, far);

  std::vector<std::pair<std::size_t, double>> gaps;
  for (std::size_t at = least_of_a_level; at + least_of_a_level <= times.size(); ++at) {
    const auto first = times.begin() + static_cast<std::ptrdiff_t>(at);
    const auto [low_before, high_before] = std::minmax_element(first - side, first);
    const auto [low_after, high_after] = std::minmax_element(first, first + side);
    const double gap = std::max(*low_after - *high_before, *low_before - *high_after);
    if (gap > far) gaps.emplace_back(at, gap);
  }
  for (const auto& [at, gap] : gaps) {
    const double half = gap / 2;
    const auto as_large = jumps.end() - std::lower_bound(jumps.begin(), jumps.end(), half);
    const auto lasting = std::count_if(gaps.begin(), gaps.end(),
                                       [&](const auto& other) { return other.second >= half; });
    const double excursions =
        static_cast<double>(std::max<std::ptrdiff_t>(as_large - lasting, 0)) / 2;
    const double chance = (excursions + 0.5) / static_cast<double>(all.times.size());
    const auto tries = static_cast<double>(times.size() + 1 - 2 * least_of_a_level);
    if (tries * std::pow(chance, shorter_level(times, at)) < by_chance)
      steps[places[at]] = places[at - 1];
  }
}

}  // namespace

std::vector<std::size_t> find_plain_steps(const Points& points) {
  std::map<std::uint32_t, OneMachine> machines;
  for (std::size_t place = 0; place < points.size(); ++place) {
    machines[points[place].machine].places.push_back(place);
    machines[points[place].machine].times.push_back(points[place].log_time);
  }
  std::map<std::size_t, std::size_t> found;  // the point before each step, by the one after it
  for (const auto& [machine, own] : machines) {
    if (own.times.size() >= 2 * least_of_a_level) add_plain_steps(own, found);
  }
  // Each kind of machine shows a step when its turn comes.
  std::vector<std::size_t> steps;
  for (const auto& [after, before] : found) {
    if (steps.empty() || (steps.back() <= before && steps.back() + least_of_a_level <= after))
      steps.push_back(after);
  }
  return steps;
}

}  // namespace quern::analysis
