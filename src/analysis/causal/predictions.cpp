// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <set>
#include <utility>

#include "analysis/causal/causal.hpp"

namespace quern::analysis {
namespace {

using Indices = std::vector<std::size_t>;

/// Finds what to compare an experiment with. The nearest in time has had the most of its noise.
class Controls {
 public:
  explicit Controls(const std::vector<Trial>& trials) : trials_(trials) {
    for (std::size_t index = 0; index < trials.size(); ++index) {
      if (trials[index].target_kind == TargetKind::none)
        by_terms_[{trials[index].is_in_step, trials[index].percent}].push_back(index);
    }
  }

  /// It was slowed as the experiment was, if that was in step.
  [[nodiscard]] std::optional<std::size_t> control_for(std::size_t index) const {
    return nearest(index, trials_[index].is_in_step ? trials_[index].percent : 0);
  }
  [[nodiscard]] std::optional<std::size_t> baseline_for(std::size_t index) const {
    return nearest(index, 0);
  }

 private:
  [[nodiscard]] std::optional<std::size_t> nearest(std::size_t index, std::uint32_t percent) const {
    const auto found = by_terms_.find({trials_[index].is_in_step, percent});
    if (found == by_terms_.end()) return std::nullopt;
    const Indices& all = found->second;
    const auto after = std::lower_bound(all.begin(), all.end(), index);
    if (after == all.begin() || after == all.end()) return after == all.end() ? all.back() : *after;
    const auto distance = [&](std::size_t other) {
      return std::pair(trials_[other].series != trials_[index].series,
                       std::max(other, index) - std::min(other, index));
    };
    return distance(after[-1]) <= distance(*after) ? after[-1] : *after;
  }

  const std::vector<Trial>& trials_;
  std::map<std::pair<bool, std::uint32_t>, Indices> by_terms_;
};

// If no thread had to pause, the program ran as it always does, and each experiment is its own
// control. That takes the machine's noise out.
bool is_undisturbed(const std::vector<Trial>& trials, const Indices& indices) {
  Seconds paused{};
  Seconds real{};
  for (const std::size_t index : indices) {
    if (trials[index].is_in_step) return false;
    paused += trials[index].paused * trials[index].steps;
    real += trials[index].real * trials[index].steps;
  }
  return paused <= 0.001 * real;
}

/// Gathers observations into an effect.
class Evidence {
 public:
  /// Observations that share a control share its noise, and count as one.
  void add(std::size_t control, const Effect::Observation& seen, bool has_target_run) {
    effect_.observations.push_back(seen);
    Stretch& stretch = by_control_[control];
    add_change(stretch.time, seen.step, seen.steps);
    stretch.steps += seen.steps;
    stretch.has_target_run = stretch.has_target_run || has_target_run;
    if (seen.latency) add_change(latencies_[control], *seen.latency, 1);
  }

  /// `step` is the mean of all steps that were measured. `most_gain` is what the target could gain
  /// of time that these observations have missed.
  Effect conclude(double most_gain, std::uint64_t cycle, Seconds step) && {
    std::vector<Ratio> pairs;
    Stretch all;
    for (const Stretch& stretch : stretches_of(static_cast<double>(cycle))) {
      pairs.push_back(stretch.time);
      all.add(stretch);
      effect_.sightings += stretch.has_target_run ? 1 : 0;
    }
    // Experiments that seldom met the target agree that it is worth nothing, and are all wrong.
    constexpr std::size_t least_sightings = 5;
    if (effect_.sightings < least_sightings) return std::move(effect_);

    effect_.gain = estimate_ratio(pairs);
    // They may also agree because they all missed some rare work that has no label. That shows in
    // their steps' length.
    if (effect_.gain && step > Seconds{}) {
      const double difference = std::abs(1 - all.time.below / all.steps / step.count());
      effect_.gain->margin = std::max(effect_.gain->margin, difference * most_gain);
    }
    pairs.clear();
    for (const auto& [control, pair] : latencies_) pairs.push_back(pair);
    effect_.latency_gain = estimate_ratio(pairs);
    return std::move(effect_);
  }

 private:
  struct Stretch {
    Ratio time;
    double steps = 0;
    bool has_target_run = false;

    void add(const Stretch& other) {
      time = {time.above + other.time.above, time.below + other.time.below};
      steps += other.steps;
      has_target_run = has_target_run || other.has_target_run;
    }
  };

  static void add_change(Ratio& sum, BeforeAndAfter change, double weight) {
    sum.above += weight * (change.before - change.after).count();
    sum.below += weight * change.before.count();
  }

  // Neighbours are joined until each stretch is a cycle long.
  [[nodiscard]] std::vector<Stretch> stretches_of(double cycle) const {
    std::vector<Stretch> stretches;
    Stretch open;
    for (const auto& [control, stretch] : by_control_) {
      open.add(stretch);
      if (open.steps >= cycle) stretches.push_back(std::exchange(open, {}));
    }
    if (!stretches.empty()) stretches.back().add(open);
    return stretches;
  }

  Effect effect_;
  std::map<std::size_t, Stretch> by_control_;
  std::map<std::size_t, Ratio> latencies_;
};

Evidence compare_with_controls(const std::vector<Trial>& trials, const Indices& indices,
                               const Controls& controls) {
  Evidence evidence;
  const bool is_own_control = is_undisturbed(trials, indices);
  for (const std::size_t index : indices) {
    const auto control = is_own_control ? index : controls.control_for(index);
    const auto baseline = is_own_control ? index : controls.baseline_for(index);
    if (!control || !baseline) continue;
    const auto change_of = [&](Seconds Trial::*real, Seconds Trial::*as_if) {
      const Seconds before = trials[*baseline].*real;
      const Seconds reference = is_own_control ? before : trials[*control].*as_if;
      return BeforeAndAfter{before, before - (reference - trials[index].*as_if)};
    };
    const Trial& trial = trials[index];
    Effect::Observation seen{
        trial.steps, change_of(&Trial::real, &Trial::as_if), trial.departures, {}};
    if (trial.departures * trials[*control].departures * trials[*baseline].departures != 0)
      seen.latency = change_of(&Trial::real_latency, &Trial::latency_as_if);
    evidence.add(*control, seen, trial.in_target > Seconds{});
  }
  return evidence;
}

/// A target's experiments, by percentage.
using Groups = std::map<std::uint32_t, Indices>;

std::map<TargetKey, Groups> group_by_target(const std::vector<Trial>& trials) {
  std::map<TargetKey, Groups> groups;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    if (trial.target_kind != TargetKind::none)
      groups[{trial.target_kind, trial.target}][trial.percent].push_back(index);
    // One that has only been timed so far must not seem to have been passed over.
    for (const auto& [target, time] : trial.in_targets) groups.try_emplace(target);
  }
  return groups;
}

bool is_one_chain(const std::vector<Trial>& trials) {
  Indices all(trials.size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  return is_undisturbed(trials, all) &&
         std::none_of(trials.begin(), trials.end(),
                      [](const Trial& trial) { return trial.departures > 0; });
}

// Whether its own experiments made nothing pause, and saved just their part of the time in it.
// They do not if two threads are in it at once.
bool pays_in_full(const std::vector<Trial>& trials, const Groups& own) {
  Seconds saved{};
  Seconds due{};
  for (const auto& [percent, indices] : own) {
    if (!is_undisturbed(trials, indices)) return false;
    for (const std::size_t index : indices) {
      saved += trials[index].saved * trials[index].steps;
      due += trials[index].in_target * trials[index].steps * percent / 100;
    }
  }
  return due > Seconds{} && std::abs(saved / due - 1) < 0.02;
}

std::optional<Seconds> time_in(const Trial& trial, const TargetKey& target) {
  if (TargetKey(trial.target_kind, trial.target) == target) return trial.in_target;
  const auto found = trial.in_targets.find(target);
  return found != trial.in_targets.end() ? std::optional(found->second) : std::nullopt;
}

/// Sums over the steps that a prediction rests on.
struct Exposure {
  double steps = 0;
  Seconds whole{};
  Seconds in_target{};

  void add(double its_steps, Seconds step, Seconds step_in_target) {
    steps += its_steps;
    whole += step * its_steps;
    in_target += step_in_target * its_steps;
  }
  [[nodiscard]] double share() const {
    return whole > Seconds{} ? std::min(in_target / whole, 1.0) : 0;
  }
  void describe(Prediction& prediction, Seconds step) const {
    prediction.share = share();
    if (steps > 0 && step > Seconds{}) prediction.missed = std::max(1 - whole / steps / step, 0.0);
  }
};

// Where the work is one chain, the gain follows from the time in the target. So every experiment
// that timed it tells of every speed-up.
void predict_from_times(Prediction& prediction, const std::vector<Trial>& trials,
                        const std::set<std::uint32_t>& percents, std::uint64_t cycle) {
  const Seconds step = mean_step(trials);
  for (const std::uint32_t percent : percents) {
    Evidence evidence;
    Exposure exposure;
    for (std::size_t index = 0; index < trials.size(); ++index) {
      const Trial& trial = trials[index];
      const std::optional<Seconds> inside = time_in(trial, {prediction.kind, prediction.label});
      if (!inside) continue;
      const BeforeAndAfter change{trial.real, trial.real - *inside * percent / 100};
      evidence.add(index, {trial.steps, change, 0, {}}, *inside > Seconds{});
      exposure.add(trial.steps, trial.real, *inside);
    }
    exposure.describe(prediction, step);
    // What is timed in every step has no rare calls that could have been missed.
    const double most_gain = (prediction.follows_from_times ? prediction.share : 1) * percent / 100;
    prediction.effects[percent] = std::move(evidence).conclude(most_gain, cycle, step);
  }
}

void predict_from_controls(Prediction& prediction, const std::vector<Trial>& trials,
                           const Groups& own, const Controls& controls, std::uint64_t cycle) {
  const Seconds step = mean_step(trials);
  Exposure exposure;
  for (const auto& [percent, indices] : own) {
    prediction.effects[percent] =
        compare_with_controls(trials, indices, controls).conclude(percent / 100.0, cycle, step);
    const bool is_own_control = is_undisturbed(trials, indices);
    for (const std::size_t index : indices) {
      const std::size_t baseline =
          is_own_control ? index : controls.baseline_for(index).value_or(index);
      exposure.add(trials[index].steps, trials[baseline].real, trials[index].in_target);
    }
  }
  exposure.describe(prediction, step);
}

// A target that its own experiments have missed is not absent if others have timed it.
double share_in_any(const std::vector<Trial>& trials, const TargetKey& target) {
  Exposure exposure;
  for (const Trial& trial : trials) {
    if (const std::optional<Seconds> inside = time_in(trial, target))
      exposure.add(trial.steps, trial.real, *inside);
  }
  return exposure.share();
}

// Experiments are short until the cycle has shown itself. Once they are long, the short ones would
// only add noise: one has the rare work and its control does not.
std::vector<Trial> comparable_among(const std::vector<Trial>& trials, std::uint64_t cycle) {
  const auto is_long = [cycle](const Trial& trial) {
    return trial.steps >= 0.75 * static_cast<double>(cycle);
  };
  std::vector<Trial> long_ones;
  std::copy_if(trials.begin(), trials.end(), std::back_inserter(long_ones), is_long);
  return long_ones.empty() ? trials : long_ones;
}

}  // namespace

Seconds mean_step(const std::vector<Trial>& trials) {
  const bool is_any_slowed = std::any_of(trials.begin(), trials.end(), [](const Trial& trial) {
    return trial.is_in_step || trial.paused > 0.001 * trial.real;
  });
  Exposure sum;
  for (const Trial& trial : trials) {
    if (trial.percent == 0 || !is_any_slowed) sum.add(trial.steps, trial.real, {});
  }
  return sum.steps > 0 ? sum.whole / sum.steps : Seconds{};
}

std::vector<Prediction> predict(const std::vector<Trial>& trials, std::uint64_t cycle) {
  std::set<std::uint32_t> percents;
  for (const Trial& trial : trials) {
    if (trial.percent > 0) percents.insert(trial.percent);
  }
  const bool is_chain = is_one_chain(trials);
  const std::vector<Trial> comparable = comparable_among(trials, cycle);
  std::map<TargetKey, Groups> comparable_groups = group_by_target(comparable);
  const Controls controls(comparable);

  std::vector<Prediction> predictions;
  for (const auto& [target, own] : group_by_target(trials)) {
    Prediction prediction{target.first, target.second, target.second, 0, 0, false, {}};
    if (is_chain && pays_in_full(trials, own)) {
      // Kernels and regions are timed step after step, so short experiments add up to cycles.
      prediction.follows_from_times = target.first <= TargetKind::region;
      predict_from_times(prediction, prediction.follows_from_times ? trials : comparable, percents,
                         cycle);
    } else {
      predict_from_controls(prediction, comparable, comparable_groups[target], controls, cycle);
    }
    if (prediction.share == 0) prediction.share = share_in_any(trials, target);
    predictions.push_back(std::move(prediction));
  }
  return predictions;
}

}  // namespace quern::analysis
