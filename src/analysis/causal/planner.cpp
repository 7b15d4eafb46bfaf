// SPDX-License-Identifier: Apache-2.0
#include "analysis/causal/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/names/kernel_names.hpp"
#include "analysis/samples/hot_spots.hpp"
#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_targets = 12;
constexpr double least_share = 0.01;
constexpr Seconds experiment_length = 40ms;

// An experiment runs from one step to a later one, and may need one more to settle.
constexpr std::uint64_t least_visits = 4;

bool is_named(const StepCounter& counter, std::string_view name) {
  return counter.kind != PointKind::begin &&
         (counter.label == name ||
          (counter.kind == PointKind::kernel && name_kernel(counter.label).name == name));
}

bool can_count_steps(const StepCounter& counter) {
  return counter.kind != PointKind::begin && counter.visits >= least_visits &&
         counter.is_on_all_ranks;
}

// The program's own points come first. Then comes the region that holds most of its time, unless
// that repeats too seldom, and last the costliest kernel.
const StepCounter* choose_counter(const Summary& summary, const Wishes& wishes) {
  const auto merit = [&](const StepCounter& counter) {
    constexpr std::uint64_t often = 20;
    const bool is_own = !counter.is_region_or_kernel();
    const bool is_major = is_own || counter.time >= 0.2 * summary.split.whole;
    // A change of point wastes the experiments so far, so a near tie must not cause one.
    const bool is_in_use = summary.causal->point == std::pair(counter.kind, counter.label);
    return std::tuple(is_own, is_major && counter.visits >= often, is_major,
                      -static_cast<int>(counter.kind), counter.time * (is_in_use ? 2 : 1),
                      counter.visits);
  };
  const StepCounter* best = nullptr;
  for (const StepCounter& counter : summary.causal->counters) {
    if (!can_count_steps(counter) || (wishes.progress && !is_named(counter, *wishes.progress)))
      continue;
    if (best == nullptr || merit(counter) > merit(*best)) best = &counter;
  }
  return best;
}

std::string explain_no_counter(const Summary& summary, const Wishes& wishes) {
  const StepCounter* nearest = nullptr;
  std::vector<std::string> usable;
  for (const StepCounter& counter : summary.causal->counters) {
    if (can_count_steps(counter) && usable.size() < 5)
      usable.push_back(fmt::format("\"{}\"", name_kernel(counter.label).name));
    const bool is_meant =
        wishes.progress ? is_named(counter, *wishes.progress) : counter.kind != PointKind::begin;
    if (is_meant && (nearest == nullptr || counter.visits > nearest->visits)) nearest = &counter;
  }
  if (nearest == nullptr && wishes.progress) {
    return fmt::format("The progress point \"{}\" was never reached.{}{}", *wishes.progress,
                       usable.empty() ? "" : " These repeat: ", fmt::join(usable, ", "));
  }
  if (nearest == nullptr ||
      (nearest->visits < 2 && nearest->is_region_or_kernel() && !wishes.progress)) {
    return "There is no progress point, and no region or kernel repeats. Put "
           "QUERN_PROGRESS_NAMED(\"step\") at the end of the program's main loop.";
  }
  if (!nearest->is_on_all_ranks)
    return fmt::format(
        "The ranks do not all reach \"{}\" equally often, so they cannot count steps "
        "by it. Name a point or a region that they do with --progress.",
        nearest->label);
  constexpr double enough_visits = 30;
  return fmt::format(
      "There is too little data: an execution reaches \"{}\" {} time{}. Give the program {} steps "
      "or more, which would take about {:.2g} s.",
      nearest->label, nearest->visits, nearest->visits == 1 ? "" : "s", enough_visits,
      enough_visits * nearest->period.count());
}

struct Candidate {
  TargetKind kind;
  std::string label;
  std::string name;
  double share;
  bool is_usual;  ///< whether to try it without being asked for its kind
};

// Kernels are never inside their namesakes, and what is called once is no part of a step.
void add_calls(const Summary& summary, const StepCounter& point, std::vector<Candidate>& found) {
  for (const StepCounter& counter : summary.causal->counters) {
    if (!counter.is_region_or_kernel()) continue;
    const bool is_kernel = counter.kind == PointKind::kernel;
    const bool is_whole_step = !is_kernel && counter.label == point.label;
    found.push_back(
        {is_kernel ? TargetKind::kernel : TargetKind::region, std::string(counter.label),
         is_kernel ? name_kernel(counter.label).name : std::string(counter.label),
         counter.visits < 2 || is_whole_step ? 0 : counter.time / summary.split.whole, true});
  }
  // What one rank of many does may still set the pace.
  for (Candidate& candidate : found) {
    for (const Kernel& kernel : summary.kernels) {
      if (candidate.kind == TargetKind::kernel && kernel.label == candidate.label &&
          candidate.share > 0)
        candidate.share = std::max(candidate.share, kernel.timing.ranks.max / summary.wall);
    }
  }
}

void add_code(const Summary& summary, std::vector<Candidate>& found) {
  const Samples& samples = *summary.samples;
  struct Cpu {
    Seconds all{};
    Seconds outside_kokkos{};
  };
  std::map<std::pair<TargetKind, std::string>, Cpu> times;
  Seconds whole{};
  for (const SampledStack& stack : samples.stacks) {
    if (stack.thread == SampledThread::worker) continue;
    whole += stack.cpu;
    const auto own = samples.innermost_own(stack);
    const Path* call = call_at(summary, stack.path);
    if (own == stack.frames.rend() || (call != nullptr && call->kind == Kind::mpi_call)) continue;
    for (auto [kind, label] :
         {std::pair(TargetKind::function, std::string(samples.at(*own).function)),
          std::pair(TargetKind::line, place_of(samples.at(*own)))}) {
      if (label.empty()) continue;
      Cpu& time = times[{kind, std::move(label)}];
      time.all += stack.cpu;
      time.outside_kokkos += call == nullptr ? stack.cpu : Seconds{};
    }
  }
  for (const auto& [target, time] : times) {
    const bool is_usual =
        target.first == TargetKind::function && time.outside_kokkos >= 0.03 * whole;
    found.push_back({target.first, target.second, target.second, time.all / whole, is_usual});
  }
}

// A function with no time of its own may still be asked for, with all that it calls.
std::optional<Candidate> find_caller(const Summary& summary, const std::string& name) {
  for (const Code& code : summary.samples->code) {
    if (code.is_programs && (code.function == name || place_of(code) == name))
      return Candidate{code.function == name ? TargetKind::function : TargetKind::line, name, name,
                       0, false};
  }
  return std::nullopt;
}

const Prediction* find_prediction(const Causal& causal, TargetKind kind, std::string_view label) {
  const auto found = std::find_if(
      causal.predictions.begin(), causal.predictions.end(),
      [&](const Prediction& each) { return each.kind == kind && each.label == label; });
  return found != causal.predictions.end() ? &*found : nullptr;
}

// Returns what was asked for and not found.
std::string choose_targets(const Summary& summary, const Wishes& wishes, const StepCounter& point,
                           std::vector<format::Target>& targets) {
  std::vector<Candidate> found;
  add_calls(summary, point, found);
  add_code(summary, found);
  sort_stably(found, [](const Candidate& a, const Candidate& b) { return a.share > b.share; });
  for (const std::string& name : wishes.targets) {
    const std::size_t before = targets.size();
    for (const Candidate& each : found) {
      if ((each.label == name || each.name == name) &&
          (wishes.kinds.empty() || wishes.kinds.count(each.kind) != 0))
        targets.push_back({each.kind, each.label, {}});
    }
    if (targets.size() > before) continue;
    const std::optional<Candidate> caller = find_caller(summary, name);
    if (!caller)
      return fmt::format("{} is called \"{}\". quern report --tree --samples lists them.",
                         wishes.kinds.empty() ? "No kernel, region, sampled function or line"
                                              : "Nothing of the kinds that --targets names",
                         name);
    targets.push_back({caller->kind, name, {}});
  }
  if (!wishes.targets.empty()) return {};
  for (const Candidate& each : found) {
    const bool is_wanted =
        wishes.kinds.empty() ? each.is_usual : wishes.kinds.count(each.kind) != 0;
    // What has been begun is finished, so that the ranking has no gaps.
    const bool was_tried = find_prediction(*summary.causal, each.kind, each.label) != nullptr;
    if ((was_tried && (is_wanted || wishes.kinds.empty())) ||
        (is_wanted && each.share >= least_share && targets.size() < most_targets))
      targets.push_back({each.kind, each.label, {}});
  }
  return targets.empty() ? "Nothing of the kinds that were asked for takes 1% of the time. Lines "
                           "need a build with -g, and --target names anything."
                         : "";
}

// A target may belong to the set-up alone. One that comes only every so many steps has to be waited
// for. Its calls say how long, and so do long steps that its experiments have not met.
bool is_absent(const Prediction& prediction, const Causal& causal) {
  double steps = 0;
  std::size_t experiments = 0;
  for (const auto& [percent, effect] : prediction.effects) {
    experiments += effect.observations.size();
    for (const Effect::Observation& seen : effect.observations) steps += seen.steps;
  }
  const auto is_awaited = [&](const StepCounter& counter) {
    return counter.is_region_or_kernel() && counter.label == prediction.label &&
           steps * causal.step < 3 * counter.period;
  };
  constexpr std::size_t patience = 40;
  return experiments >= (prediction.missed < 0.02 ? 4 : patience) &&
         steps >= 3 * static_cast<double>(causal.cycle) &&
         std::none_of(causal.counters.begin(), causal.counters.end(), is_awaited);
}

bool is_tight(const Causal& causal, const format::Target& target, const format::Plan& plan,
              double margin) {
  const Prediction* prediction = find_prediction(causal, target.kind, target.label);
  if (prediction == nullptr ||
      causal.point != std::pair(plan.point_kind, std::string_view(plan.point)))
    return false;
  // Stopping at the first narrow interval would favour those that are narrow by luck.
  constexpr std::size_t enough = 12;
  if (prediction->share == 0) return is_absent(*prediction, causal);
  return std::all_of(plan.percents.begin(), plan.percents.end(), [&](std::uint8_t percent) {
    const auto effect = prediction->effects.find(percent);
    return effect != prediction->effects.end() && effect->second.gain &&
           (percent != plan.percents.front() ||
            (effect->second.gain->margin <= margin && effect->second.sightings >= enough));
  });
}

// Keeps the targets that gain most from experiments of their own, and only times the other kernels
// and regions. Returns how many are not yet tight.
std::size_t narrow_targets(const Causal& causal, double margin, format::Plan& plan) {
  enum Need : std::uint8_t { nothing, any_experiments, own_experiments };
  std::vector<Need> needs;
  for (const format::Target& target : plan.targets) {
    const Prediction* prediction = find_prediction(causal, target.kind, target.label);
    const bool is_timed = prediction != nullptr && prediction->follows_from_times;
    const Need need = is_timed ? any_experiments : own_experiments;
    needs.push_back(is_tight(causal, target, plan, margin) ? nothing : need);
  }
  const Need greatest = *std::max_element(needs.begin(), needs.end());
  std::vector<format::Target> all = std::exchange(plan.targets, {});
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (needs[index] == greatest) {
      plan.targets.push_back(std::move(all[index]));
    } else if (all[index].kind <= TargetKind::region && !plan.is_in_step) {
      plan.only_timed.push_back(std::move(all[index]));
    }
  }
  return all.size() - static_cast<std::size_t>(std::count(needs.begin(), needs.end(), nothing));
}

void choose_steps(const Summary& summary, const StepCounter& point, format::Plan& plan) {
  const Causal& causal = *summary.causal;
  const bool is_same_point = causal.point == std::pair(point.kind, point.label);
  const bool is_measured = is_same_point && causal.step > Seconds{};
  const double wanted =
      experiment_length / std::max<Seconds>(is_measured ? causal.step : point.period, 1ns);
  // An execution has to hold several.
  plan.steps = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(std::ceil(wanted)), 1,
                                         std::max<std::uint64_t>(point.visits / 8, 1));
  // Where threads or ranks run at once, a new experiment takes a while to reach them all.
  const bool has_others =
      plan.is_in_step || summary.split.threads > summary.processes.size() ||
      std::any_of(summary.samples->stacks.begin(), summary.samples->stacks.end(),
                  [&](const SampledStack& stack) {
                    return stack.thread == SampledThread::other &&
                           stack.cpu > 0.005 * summary.samples->cpu;
                  });
  plan.settling_steps = has_others ? (plan.steps + 3) / 4 : 0;

  const auto fits = [&](std::uint64_t steps) {
    return steps + plan.settling_steps <= point.visits / 3;
  };
  const std::uint64_t cycle = is_same_point ? causal.cycle : 1;
  const std::uint64_t whole_cycles = (plan.steps + cycle - 1) / cycle * cycle;
  if (cycle > 1 && fits(whole_cycles)) {
    plan.steps = whole_cycles;
    return;
  }
  // Or else work that comes every so many steps could fall among the settling ones every time.
  while (has_others && std::gcd(plan.steps + plan.settling_steps, 10 * cycle) > 1 &&
         fits(plan.steps + 1))
    ++plan.steps;
}

}  // namespace

void carry_over(const Causal& earlier, Wishes& wishes) {
  if (!earlier.point) return;
  if (!wishes.progress) wishes.progress = earlier.point->second;
  if (wishes.percents || earlier.percent == 0) return;
  std::vector percents{static_cast<std::uint8_t>(earlier.percent)};
  for (const Prediction& prediction : earlier.predictions) {
    for (const auto& [percent, effect] : prediction.effects) {
      if (std::count(percents.begin(), percents.end(), percent) == 0)
        percents.push_back(static_cast<std::uint8_t>(percent));
    }
  }
  wishes.percents = std::move(percents);
}

Proposal propose(const Summary& summary, const Wishes& wishes) {
  if (!summary.causal || !summary.samples)
    return {std::nullopt, "The command sent no Kokkos event, and reached no progress point."};
  const StepCounter* point = choose_counter(summary, wishes);
  if (point == nullptr) return {std::nullopt, explain_no_counter(summary, wishes)};

  format::Plan plan;
  plan.point_kind = point->kind;
  plan.point = point->label;
  std::uint64_t departures = 0;
  for (const StepCounter& counter : summary.causal->counters) {
    const std::uint64_t merit = counter.label == point->label ? UINT64_MAX : counter.visits;
    if (counter.kind != PointKind::end || merit <= departures) continue;
    departures = merit;
    plan.latency = counter.label;
  }
  plan.is_in_step = summary.job.ranks.size() > 1;
  plan.percents = wishes.percents.value_or(std::vector<std::uint8_t>{20, 40, 60, 80});
  choose_steps(summary, *point, plan);
  if (std::string obstacle = choose_targets(summary, wishes, *point, plan.targets);
      !obstacle.empty())
    return {std::nullopt, std::move(obstacle)};
  const std::size_t open_targets = narrow_targets(*summary.causal, wishes.margin, plan);
  return {std::move(plan), {}, open_targets};
}

}  // namespace quern::analysis
