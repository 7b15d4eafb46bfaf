// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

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
    paused += trials[index].paused;
    real += trials[index].real;
  }
  return paused <= 0.001 * real;
}

Effect effect_of(const std::vector<Trial>& trials, const Indices& indices,
                 const Controls& controls) {
  Effect effect;
  // Experiments that share a control share its noise, and count as one.
  std::map<std::size_t, Ratio> steps;
  std::map<std::size_t, Ratio> latencies;
  const auto add = [](Ratio& sum, Change change) {
    sum.above += (change.before - change.after).count();
    sum.below += change.before.count();
  };
  const bool is_own_control = is_undisturbed(trials, indices);
  for (const std::size_t index : indices) {
    const auto control = is_own_control ? index : controls.control_for(index);
    const auto baseline = is_own_control ? index : controls.baseline_for(index);
    if (!control || !baseline) continue;
    const auto change_of = [&](Seconds Trial::*real, Seconds Trial::*as_if) {
      const Seconds before = trials[*baseline].*real;
      const Seconds reference = is_own_control ? before : trials[*control].*as_if;
      return Change{before, before - (reference - trials[index].*as_if)};
    };
    const Trial& trial = trials[index];
    Effect::Observation& seen = effect.observations.emplace_back(Effect::Observation{
        trial.steps, change_of(&Trial::real, &Trial::as_if), trial.departures, {}});
    add(steps[*control], seen.step);
    if (trial.departures * trials[*control].departures * trials[*baseline].departures == 0)
      continue;
    seen.latency = change_of(&Trial::real_latency, &Trial::latency_as_if);
    add(latencies[*control], *seen.latency);
  }
  const auto estimate = [](const std::map<std::size_t, Ratio>& by_control) {
    std::vector<Ratio> pairs;
    pairs.reserve(by_control.size());
    for (const auto& [control, pair] : by_control) pairs.push_back(pair);
    return estimate_ratio(pairs);
  };
  effect.gain = estimate(steps);
  effect.latency_gain = estimate(latencies);
  return effect;
}

}  // namespace

std::vector<Prediction> predict(const std::vector<Trial>& trials) {
  std::map<std::pair<TargetKind, std::string_view>, std::map<std::uint32_t, Indices>> groups;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    if (trial.target_kind != TargetKind::none)
      groups[{trial.target_kind, trial.target}][trial.percent].push_back(index);
  }
  const Controls controls(trials);
  std::vector<Prediction> predictions;
  for (const auto& [target, by_percent] : groups) {
    Prediction& prediction =
        predictions.emplace_back(Prediction{target.first, target.second, target.second, 0, {}});
    Seconds in_target{};
    Seconds whole{};
    for (const auto& [percent, indices] : by_percent) {
      prediction.effects[percent] = effect_of(trials, indices, controls);
      for (const std::size_t index : indices) {
        in_target += trials[index].in_target;
        whole += trials[controls.baseline_for(index).value_or(index)].real;
      }
    }
    prediction.share = std::min(in_target / whole, 1.0);
  }
  return predictions;
}

}  // namespace quern::analysis
