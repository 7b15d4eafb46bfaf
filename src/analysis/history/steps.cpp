// SPDX-License-Identifier: Apache-2.0
#include "analysis/history/steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/history/plain_steps.hpp"

namespace quern::analysis {
namespace {

// The square of the rank test's score that one series in about three hundred reaches by chance.
constexpr double beyond_chance = 15;
constexpr std::size_t shortest_window = 32;  // in fewer points, no ranks could reach that

using BothSides = std::array<std::vector<double>, 2>;

std::map<std::uint32_t, BothSides> sides_by_machine(const Points& points, Boundary boundary) {
  std::map<std::uint32_t, BothSides> sides;
  for (std::size_t index = boundary.begin; index < boundary.end; ++index)
    sides[points[index].machine][index < boundary.at ? 0 : 1].push_back(points[index].log_time);
  return sides;
}

struct RankScan {
  Boundary boundary{};
  double score = 0;
};

// Wilcoxon's test at every place, with ranks taken within each kind of machine (van Elteren, 1960).
// Ranks hold whatever the noise looks like, so an outlier or a second mode is no step.
RankScan scan_ranks(const Points& points, std::size_t begin, std::size_t end) {
  if (end - begin < 2 * least_of_a_level) return {};
  struct Ranked {
    std::uint32_t machine;
    float time;
    std::size_t place;
  };
  std::vector<Ranked> sorted;
  sorted.reserve(end - begin);
  for (std::size_t index = begin; index < end; ++index)
    sorted.push_back({points[index].machine, points[index].log_time, index - begin});
  std::sort(sorted.begin(), sorted.end(), [](const Ranked& a, const Ranked& b) {
    return a.machine != b.machine ? a.machine < b.machine : a.time < b.time;
  });

  struct Tally {
    double count = 0;
    double passed = 0;
  };
  std::vector<Tally> tallies;
  std::vector<std::pair<std::size_t, double>> ranks(sorted.size());  // with the place of the tally
  for (std::size_t first = 0, start = 0; first < sorted.size();) {
    if (first == 0 || sorted[first].machine != sorted[start].machine) {
      start = first;
      tallies.emplace_back();
    }
    std::size_t last = first;  // of equal times, which share their rank
    while (last + 1 < sorted.size() && sorted[last + 1].machine == sorted[first].machine &&
           sorted[last + 1].time == sorted[first].time)
      ++last;
    const double rank = static_cast<double>(first + last) / 2 - static_cast<double>(start) + 1;
    for (; first <= last; ++first, ++tallies.back().count)
      ranks[sorted[first].place] = {tallies.size() - 1, rank};
  }

  RankScan best;
  double sum = 0;
  double variance = 0;
  for (std::size_t at = 1; at + least_of_a_level <= ranks.size(); ++at) {
    auto& [count, passed] = tallies[ranks[at - 1].first];
    sum += ranks[at - 1].second / (count + 1) - 0.5;
    variance += (count - 2 * passed++ - 1) / (12 * (count + 1));
    if (at >= least_of_a_level && variance > 1e-6 && sum * sum > best.score * variance)
      best = {{begin, begin + at, end}, sum * sum / variance};
  }
  return best;
}

std::optional<Boundary> clear_step_in(const Points& points, std::size_t begin, std::size_t end) {
  const RankScan scan = scan_ranks(points, begin, end);
  return scan.score > beyond_chance ? std::optional(scan.boundary) : std::nullopt;
}

// A step and its reversal hide each other, so ever shorter windows are searched too (Kovács and
// others, 2023). The more windows there are, the more is asked of each.
std::optional<Boundary> hidden_step_in(const Points& points, std::size_t begin, std::size_t end) {
  for (std::size_t length = (end - begin) / 2; length >= shortest_window; length /= 2) {
    RankScan best;
    for (std::size_t from = begin; from + length / 2 < end; from += length / 2) {
      const RankScan scan = scan_ranks(points, from, std::min(from + length, end));
      if (scan.score > best.score) best = scan;
    }
    const double windows = 2 * static_cast<double>(points.size()) / static_cast<double>(length);
    if (best.score > beyond_chance + 3 * std::log(windows)) return best.boundary;
  }
  return std::nullopt;
}

// The ranks' best place leans towards the middle.
std::size_t likeliest_place(const Points& points, Boundary boundary) {
  for (int round = 0; round < 2; ++round) {
    const std::vector<double> likelihoods = likelihoods_of_step(points, boundary);
    const auto best = std::max_element(likelihoods.begin(), likelihoods.end());
    boundary.at = boundary.begin + static_cast<std::size_t>(best - likelihoods.begin());
  }
  return boundary.at;
}

}  // namespace

std::vector<Boundary> find_steps(const Points& points) {
  const std::vector<std::size_t> plain = find_plain_steps(points);
  std::vector<std::size_t> bounds{0};
  bounds.insert(bounds.end(), plain.begin(), plain.end());
  bounds.push_back(points.size());
  for (std::size_t part = 0; part + 1 < bounds.size();) {
    auto boundary = clear_step_in(points, bounds[part], bounds[part + 1]);
    if (!boundary) boundary = hidden_step_in(points, bounds[part], bounds[part + 1]);
    if (boundary) {
      bounds.insert(bounds.begin() + static_cast<std::ptrdiff_t>(part) + 1,
                    likeliest_place(points, *boundary));
    } else {
      ++part;
    }
  }
  // A step that was placed while others were unknown is tested and placed again between them.
  for (std::size_t index = 1; index + 1 < bounds.size();) {
    const Boundary as_found{bounds[index - 1], bounds[index], bounds[index + 1]};
    if (const auto boundary = std::binary_search(plain.begin(), plain.end(), as_found.at)
                                  ? as_found
                                  : clear_step_in(points, as_found.begin, as_found.end)) {
      bounds[index++] = likeliest_place(points, *boundary);
    } else {
      bounds.erase(bounds.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
  std::vector<Boundary> boundaries;
  for (std::size_t index = 1; index + 1 < bounds.size(); ++index)
    boundaries.push_back({bounds[index - 1], bounds[index], bounds[index + 1]});
  return boundaries;
}

std::optional<StepSize> size_of_step(const Points& points, Boundary boundary) {
  struct OnMachine {
    StepSize size;
    double weight;
  };
  std::vector<OnMachine> all;
  std::vector<double> deviations;
  for (const auto& [machine, sides] : sides_by_machine(points, boundary)) {
    if (sides[0].empty() || sides[1].empty()) continue;
    const std::array levels{median(sides[0]), median(sides[1])};
    for (const std::size_t side : {0U, 1U}) {
      for (const double time : sides[side]) deviations.push_back(time - levels[side]);
    }
    all.push_back({{{levels[1] - levels[0], 0}, levels[0], machine},
                   1 / (1 / static_cast<double>(sides[0].size()) +
                        1 / static_cast<double>(sides[1].size()))});
  }
  if (all.empty()) return std::nullopt;

  constexpr double of_a_median = 1.25;  // its standard error, over that of a mean
  const std::size_t freedom = std::max<std::size_t>(deviations.size() - 2 * all.size(), 1);
  const double margin = student_t(freedom) * of_a_median * robust_deviation(deviations);
  const auto is_lighter = [](const OnMachine& a, const OnMachine& b) {
    return a.weight < b.weight;
  };
  StepSize pooled{{}, std::max_element(all.begin(), all.end(), is_lighter)->size.before, {}};
  double weights = 0;
  for (OnMachine& each : all) {
    each.size.change.margin = margin / std::sqrt(each.weight);
    pooled.change.value += each.weight * each.size.change.value;
    weights += each.weight;
  }
  pooled.change = {pooled.change.value / weights, margin / std::sqrt(weights)};

  // A change that some kinds do not show at all, as of a GPU's code, is not spread over them.
  const auto least_of = [](const StepSize& size) {
    return std::abs(size.change.value) - size.change.margin;
  };
  StepSize surest = pooled;
  for (const OnMachine& each : all) {
    if (each.weight >= 2 && least_of(each.size) > least_of(surest)) surest = each.size;
  }
  const bool is_one_spared = std::any_of(all.begin(), all.end(), [&](const OnMachine& each) {
    return std::abs(each.size.change.value) + each.size.change.margin < least_of(surest) / 2;
  });
  return is_one_spared ? surest : pooled;
}

// The noise is taken to follow Student's t with three degrees of freedom, which has long tails.
std::vector<double> likelihoods_of_step(const Points& points, Boundary boundary) {
  const std::optional<StepSize> size = size_of_step(points, boundary);
  const auto change_at = [&](std::size_t index) {
    const bool is_spared = !size || (size->machine && size->machine != points[index].machine);
    return is_spared ? 0 : size->change.value;
  };
  Points flat;
  for (std::size_t index = boundary.begin; index < boundary.end; ++index) {
    flat.push_back(points[index]);
    if (index >= boundary.at) flat.back().log_time -= static_cast<float>(change_at(index));
  }
  flat = without_levels(std::move(flat), {});
  std::vector<double> noise;
  for (const Point& point : flat) noise.push_back(point.log_time);
  const double scale = std::max(robust_deviation(noise), 1e-3);
  const auto cost_of = [&](double error) {
    return 2 * std::log1p(error * error / (3 * scale * scale));
  };

  std::vector<double> costs(flat.size(), HUGE_VAL);
  double cost = 0;
  for (std::size_t at = 1; at + least_of_a_level <= flat.size(); ++at) {
    const std::size_t passed = boundary.begin + at - 1;
    const double from_old_level = noise[at - 1] + (passed >= boundary.at ? change_at(passed) : 0);
    cost += cost_of(from_old_level) - cost_of(from_old_level - change_at(passed));
    if (at >= least_of_a_level) costs[at] = cost;
  }
  const double least = *std::min_element(costs.begin(), costs.end());
  for (double& each : costs) each = std::exp(least - each);
  return costs;
}

Points without_levels(Points points, const std::vector<std::size_t>& steps) {
  for (std::size_t part = 0; part <= steps.size(); ++part) {
    const std::size_t begin = part == 0 ? 0 : steps[part - 1];
    const std::size_t end = part == steps.size() ? points.size() : steps[part];
    std::map<std::uint32_t, float> levels;
    for (const auto& [machine, sides] : sides_by_machine(points, {begin, end, end}))
      levels[machine] = static_cast<float>(median(sides[0]));
    for (std::size_t index = begin; index < end; ++index)
      points[index].log_time -= levels[points[index].machine];
  }
  return points;
}

std::vector<std::size_t> places_of(const std::vector<Boundary>& boundaries) {
  std::vector<std::size_t> places(boundaries.size());
  std::transform(boundaries.begin(), boundaries.end(), places.begin(),
                 [](const Boundary& boundary) { return boundary.at; });
  return places;
}

}  // namespace quern::analysis
