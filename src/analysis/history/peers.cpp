// SPDX-License-Identifier: Apache-2.0
#include "analysis/history/peers.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {
namespace {

constexpr std::size_t most_peers = 5;
constexpr std::size_t least_peers = 3;        // so that their median outvotes one that was changed
constexpr std::size_t reach_by_name = 128;    // peers are looked for among this many on either side
constexpr std::size_t longest_stretch = 300;  // of results, for which the peers stay the same

/// Calls `visit` with each place in `own` that `other` has a point for, and with that point's time.
template <typename Visit>
void for_common_results(const Points& own, const Points& other, Visit visit) {
  auto match = other.begin() + static_cast<std::ptrdiff_t>(place_in(other, own.front().entry));
  for (std::size_t place = 0; place < own.size() && match != other.end(); ++place) {
    while (match != other.end() && match->entry < own[place].entry) ++match;
    if (match != other.end() && match->entry == own[place].entry) visit(place, match->log_time);
  }
}

// A correlation in which no outlier counts for much, and a missing result counts as none.
double likeness(const Points& own, const Points& other) {
  const auto clipped = [](float value) { return std::clamp(value, -2.0F, 2.0F); };
  float product = 0;
  float squares = 1;
  for_common_results(own, other, [&](std::size_t place, float value) {
    product += clipped(own[place].log_time) * clipped(value);
    squares += clipped(value) * clipped(value);
  });
  return product / std::sqrt(squares);
}

// The median of the peers, in their standard deviations, for each point.
std::vector<double> noise_of_peers(const Points& own, std::size_t index,
                                   const std::vector<Points>& noises) {
  std::vector<std::pair<double, std::size_t>> candidates;
  const std::size_t end = std::min(noises.size(), index + reach_by_name + 1);
  for (std::size_t other = index - std::min(index, reach_by_name); other < end; ++other) {
    const double alike = other != index ? likeness(own, noises[other]) : 0;
    if (alike > 0) candidates.emplace_back(-alike, other);
  }
  std::sort(candidates.begin(), candidates.end());
  candidates.resize(std::min(candidates.size(), most_peers));
  std::vector<std::vector<double>> votes(own.size());
  for (const auto& candidate : candidates) {
    for_common_results(own, noises[candidate.second],
                       [&](std::size_t place, float value) { votes[place].push_back(value); });
  }
  std::vector<double> noise;
  noise.reserve(votes.size());
  for (std::vector<double>& each : votes)
    noise.push_back(each.size() >= least_peers ? median(std::move(each)) : 0);
  return noise;
}

// The slope with the least absolute errors is a weighted median of the points' own slopes.
double slope_of(const Points& own, const std::vector<double>& peers) {
  std::vector<std::pair<double, double>> slopes;
  double half = 0;
  for (std::size_t place = 0; place < own.size(); ++place) {
    if (peers[place] == 0) continue;
    slopes.emplace_back(own[place].log_time / peers[place], std::abs(peers[place]));
    half += std::abs(peers[place]) / 2;
  }
  std::sort(slopes.begin(), slopes.end());
  for (const auto& [slope, weight] : slopes) {
    half -= weight;
    if (half <= 0) return std::max(slope, 0.0);
  }
  return 0;
}

}  // namespace

Points in_deviations(Points noise) {
  std::vector<double> values;
  for (const Point& point : noise) values.push_back(point.log_time);
  const auto deviation = static_cast<float>(std::max(robust_deviation(values), 1e-4));
  for (Point& point : noise) point.log_time /= deviation;
  return noise;
}

Points without_shared_noise(Points points, const Points& own_noise, std::size_t index,
                            const std::vector<Points>& noises) {
  const std::size_t stretches = (points.size() + longest_stretch - 1) / longest_stretch;
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const std::size_t begin = points.size() * stretch / stretches;
    const std::size_t end = points.size() * (stretch + 1) / stretches;
    const Points own(own_noise.begin() + static_cast<std::ptrdiff_t>(begin),
                     own_noise.begin() + static_cast<std::ptrdiff_t>(end));
    const std::vector<double> peers = noise_of_peers(in_deviations(own), index, noises);
    const double slope = slope_of(own, peers);
    for (std::size_t place = 0; place < own.size(); ++place)
      points[begin + place].log_time -= static_cast<float>(slope * peers[place]);
  }
  return points;
}

}  // namespace quern::analysis
