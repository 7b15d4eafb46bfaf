// SPDX-License-Identifier: Apache-2.0
#include "analysis/history/findings.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/history/peers.hpp"
#include "analysis/history/steps.hpp"
#include "analysis/in_parallel.hpp"
#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

// A place that is less likely than this, of the likeliest, is ruled out.
constexpr double plausible = 0.15;

// Places are counted in half revisions. StepPlace 2r is before the first result of revision r, and
// 2r + 1 is between two results of it.
using StepPlace = std::uint32_t;

struct Step {
  std::size_t series;
  Boundary boundary;
  StepSize size;
  std::map<StepPlace, double> likelihoods;  ///< of the plausible places
  bool is_taken = false;
};

// Where most kernels moved by too little to show in any one, their median still shows it.
std::vector<std::uint32_t> entries_after_shared_steps(const History& history,
                                                      const std::vector<Points>& noises) {
  std::vector<std::vector<double>> by_entry(history.entries.size());
  for (const Points& noise : noises) {
    for (const Point& point : noise) by_entry[point.entry].push_back(point.log_time);
  }
  Points pace;
  for (std::uint32_t entry = 0; entry < by_entry.size(); ++entry) {
    if (by_entry[entry].empty()) continue;
    pace.push_back({entry, history.entries[entry].machine,
                    static_cast<float>(median(std::move(by_entry[entry])))});
  }
  std::vector<std::uint32_t> entries;
  for (const Boundary& boundary : find_steps(pace)) entries.push_back(pace[boundary.at].entry);
  return entries;
}

// A series may skip revisions, and then the step may be before any of them.
std::map<StepPlace, double> places_of_step(const History& history, const Points& points,
                                           Boundary boundary) {
  std::map<StepPlace, double> places;
  const std::vector<double> likelihoods = likelihoods_of_step(points, boundary);
  for (std::size_t at = boundary.begin + 1; at < boundary.end; ++at) {
    const double likelihood = likelihoods[at - boundary.begin];
    if (likelihood < plausible) continue;
    const std::uint32_t before = history.entries[points[at - 1].entry].revision;
    const std::uint32_t after = history.entries[points[at].entry].revision;
    // Within a commit counts for less, since the code changes far more often than the machine.
    if (before == after) places[2 * after + 1] = plausible * likelihood;
    for (std::uint32_t revision = before + 1; revision <= after; ++revision)
      places[2 * revision] = likelihood;
  }
  return places;
}

// First each series alone gives its levels, and so its noise. Then it is searched again, without
// the noise that its peers share.
std::vector<Step> steps_in(const History& history, const std::vector<bool>& is_shown,
                           double least_change) {
  const std::vector<History::Series>& all = history.series;
  std::vector<std::vector<std::size_t>> bounds(all.size());
  std::vector<Points> noises(all.size());
  const auto noise_of = [&](std::size_t index) {
    return without_levels(all[index].points, bounds[index]);
  };
  in_parallel(all.size(), [&](std::size_t index) {
    bounds[index] = places_of(find_steps(all[index].points));
    if (all[index].is_leaf()) noises[index] = noise_of(index);
  });
  const std::vector<std::uint32_t> shared = entries_after_shared_steps(history, noises);
  in_parallel(all.size(), [&](std::size_t index) {
    for (const std::uint32_t entry : shared)
      bounds[index].push_back(place_in(all[index].points, entry));
    std::sort(bounds[index].begin(), bounds[index].end());
    if (all[index].is_leaf()) noises[index] = in_deviations(noise_of(index));
  });

  std::vector<std::vector<Step>> steps(all.size());
  in_parallel(all.size(), [&](std::size_t index) {
    if (!is_shown[index]) return;
    const Points quiet = without_shared_noise(all[index].points, noise_of(index), index, noises);
    for (const Boundary& boundary : find_steps(quiet)) {
      const auto size = size_of_step(quiet, boundary);
      const auto measured = size_of_step(all[index].points, boundary);
      // A step that only the peers made is none of this series'.
      if (size && measured && std::abs(size->change.value) >= std::log1p(least_change) &&
          measured->change.value / size->change.value > 0.5)
        steps[index].push_back({index, boundary, *size, places_of_step(history, quiet, boundary)});
    }
  });
  std::vector<Step> joined;
  for (std::vector<Step>& some : steps)
    std::move(some.begin(), some.end(), std::back_inserter(joined));
  return joined;
}

// Its first point in or after the place's revision, or within a revision the one that it found.
std::size_t point_after(const History& history, const Step& step, StepPlace place) {
  if (place % 2 == 1) return step.boundary.at;
  const auto entry =
      std::partition_point(history.entries.begin(), history.entries.end(),
                           [&](const History::Entry& each) { return each.revision < place / 2; });
  const Points& points = history.series[step.series].points;
  return std::min(place_in(points, static_cast<std::uint32_t>(entry - history.entries.begin())),
                  points.size() - 1);
}

LastingChange change_of(const History& history, const Step& step, StepPlace place) {
  const Points& points = history.series[step.series].points;
  const auto usual_calls = [&](std::size_t begin, std::size_t end) {
    std::vector<double> calls;
    for (std::size_t index = begin; index < end; ++index) calls.push_back(points[index].calls);
    return median(std::move(calls));
  };
  const auto& [change, before, machine] = step.size;
  const bool counts_calls = !history.is_of_benchmarks;
  return {step.series,
          points[point_after(history, step, place)].entry,
          std::exp(change.value),
          std::exp(change.low()),
          std::exp(change.high()),
          Seconds(std::exp(before)),
          counts_calls ? usual_calls(step.boundary.at, step.boundary.end) /
                             usual_calls(step.boundary.begin, step.boundary.at)
                       : 1,
          machine};
}

bool is_of_all(const History& history, const std::vector<bool>& is_shown, const Finding& finding) {
  constexpr std::size_t least_kernels = 5;
  std::size_t kernels = 0;
  for (std::size_t index = 0; index < history.series.size(); ++index) {
    const History::Series& series = history.series[index];
    if (is_shown[index] && series.is_leaf() && point_in(series.points, finding.entry) != nullptr)
      ++kernels;
  }
  const auto slower = static_cast<std::size_t>(
      std::count_if(finding.changes.begin(), finding.changes.end(),
                    [](const LastingChange& change) { return change.ratio > 1; }));
  return kernels >= least_kernels &&
         10 * std::max(slower, finding.changes.size() - slower) >= 8 * kernels;
}

Finding finding_of(const History& history, const std::vector<Step*>& steps, StepPlace place) {
  Finding finding;
  finding.is_of_machine = place % 2 == 1;
  const auto series_of = [&](const Step* step) -> auto& { return history.series[step->series]; };
  const bool has_leaves = std::any_of(steps.begin(), steps.end(),
                                      [&](const Step* step) { return series_of(step).is_leaf(); });
  finding.entry = finding.latest = UINT32_MAX;
  for (const Step* step : steps) {
    const LastingChange change = change_of(history, *step, place);
    if (series_of(step).key.first == Results::Kind::run) finding.ratio_of_run = change.ratio;
    if (has_leaves && !series_of(step).is_leaf()) continue;
    const auto entry_at = [&](StepPlace other) {
      return series_of(step).points[point_after(history, *step, other)].entry;
    };
    finding.changes.push_back(change);
    finding.entry = std::min(finding.entry, change.entry);
    finding.earliest = std::max(finding.earliest, entry_at(step->likelihoods.begin()->first));
    finding.latest = std::min(finding.latest, entry_at(step->likelihoods.rbegin()->first));
    finding.weight += series_of(step).share * std::abs(std::log(change.ratio));
  }
  finding.earliest = std::min(finding.earliest, finding.entry);
  finding.latest = std::max(finding.latest, finding.entry);
  sort_stably(finding.changes, [](const LastingChange& a, const LastingChange& b) {
    return std::abs(std::log(a.ratio)) > std::abs(std::log(b.ratio));
  });
  return finding;
}

// The place with the most votes takes every step that may be there, and so on with the rest.
std::vector<Finding> grouped(const History& history, std::vector<Step> steps) {
  std::map<StepPlace, std::vector<Step*>> voters;
  std::map<StepPlace, double> votes;
  const auto vote = [&](const Step& step, double sign) {
    double sum = 0;
    for (const auto& [place, likelihood] : step.likelihoods) sum += likelihood;
    for (const auto& [place, likelihood] : step.likelihoods)
      votes[place] += sign * likelihood / sum;
  };
  for (Step& step : steps) {
    vote(step, 1);
    for (const auto& [place, likelihood] : step.likelihoods) voters[place].push_back(&step);
  }
  std::vector<Finding> findings;
  while (!votes.empty()) {
    const StepPlace place = std::max_element(votes.begin(), votes.end(), [](auto& a, auto& b) {
                              return a.second < b.second;
                            })->first;
    std::vector<Step*> together;
    for (Step* step : voters[place]) {
      if (std::exchange(step->is_taken, true)) continue;
      together.push_back(step);
      vote(*step, -1);
    }
    if (together.empty()) break;
    findings.push_back(finding_of(history, together, place));
  }
  return findings;
}

std::vector<MachineUse> uses_of_machines(const History& history) {
  std::vector<MachineUse> uses(history.machines.size());
  for (std::uint32_t index = 0; index < history.entries.size(); ++index) {
    MachineUse& use = uses[history.entries[index].machine];
    if (use.results++ == 0) use.first = index;
    use.last = index;
  }
  std::vector<std::vector<double>> moves(uses.size());
  for (const History::Series& series : history.series) {
    for (std::size_t at = 1; series.is_leaf() && at < series.points.size(); ++at) {
      const auto& [before, after] = std::tie(series.points[at - 1], series.points[at]);
      if (before.machine < after.machine)
        moves[after.machine].push_back(after.log_time - before.log_time);
    }
  }
  for (std::uint32_t machine = 1, last_of_earlier = 0; machine < uses.size(); ++machine) {
    if (!moves[machine].empty()) uses[machine].ratio = std::exp(median(std::move(moves[machine])));
    last_of_earlier = std::max(last_of_earlier, uses[machine - 1].last);
    uses[machine].replaces_others = last_of_earlier < uses[machine].first;
  }
  return uses;
}

}  // namespace

Findings find_changes(const History& history, const Filter& filter, double least_change) {
  Findings findings;
  for (const History::Series& series : history.series) {
    findings.is_shown.push_back(filter.passes(series.label, series.name) &&
                                (history.is_of_benchmarks || series.share >= filter.min_share));
    if (findings.is_shown.back() && series.points.size() < 2 * least_of_a_level)
      ++findings.too_short;
  }
  findings.list = grouped(history, steps_in(history, findings.is_shown, least_change));
  for (Finding& finding : findings.list)
    finding.is_of_all = is_of_all(history, findings.is_shown, finding);
  sort_stably(findings.list,
              [](const Finding& a, const Finding& b) { return a.weight > b.weight; });
  findings.machines = uses_of_machines(history);
  return findings;
}

}  // namespace quern::analysis
