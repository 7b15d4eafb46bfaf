// SPDX-License-Identifier: Apache-2.0
#include "analysis/causal/experiment_totals.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/causal/planner.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/totals/times.hpp"
#include "analysis/warnings.hpp"

namespace quern::analysis {
namespace {

Seconds each_of(std::uint64_t nanoseconds, std::uint64_t count) {
  return Seconds(count > 0 ? static_cast<double>(nanoseconds) / 1e9 / static_cast<double>(count)
                           : 0);
}

}  // namespace

void ExperimentTotals::add_counters(const model::Process& process) {
  std::map<Point, std::pair<std::uint64_t, Seconds>> own;
  for (const model::ProgressPoint& point : process.progress)
    own[{point.kind, point.label}].first = point.visits;
  for (const model::Node& node : process.nodes) {
    if (node.folded || (node.kind != Kind::region && !model::is_kernel(node.kind))) continue;
    auto& [visits, time] =
        own[{node.kind == Kind::region ? PointKind::region : PointKind::kernel, node.label}];
    visits += node.calls;
    time += node.total;
  }
  auto& [ranks, by_point] = by_execution_[process.execution];
  const bool is_rank = process.value_of(format::key::mpi_family) && !process.forked_from;
  ranks += is_rank ? 1 : 0;
  std::map<Point, Seconds> times;
  for (const auto& [key, totals] : own) {
    const Point point(key.first, summary_.labels->keep(key.second));
    times[point] = totals.second;
    std::uint64_t& most = visits_by_execution_[point][process.execution];
    most = std::max(most, totals.first);
    StepCounter& counter =
        counters_.try_emplace(point, StepCounter{point.first, point.second}).first->second;
    counter.time += totals.second;
    if (totals.first > counter.visits) {
      counter.visits = totals.first;
      counter.period = process.duration / static_cast<double>(totals.first);
    }
    if (!is_rank) continue;
    Visits& visits = by_point[point];
    visits = {std::min(visits.least, totals.first), std::max(visits.most, totals.first),
              visits.ranks + 1};
  }
  add_recurrences(process, times);
}

// What one rank does now and then holds the others up too.
void ExperimentTotals::add_recurrences(const model::Process& process,
                                       const std::map<Point, Seconds>& times) {
  const Seconds duration = std::max<Seconds>(process.duration, std::chrono::nanoseconds(1));
  for (const auto& [block, label, point] : process.recurrences) {
    const auto time = times.find({block.kind, label});
    const auto counter = times.find({block.point_kind, point});
    if (time == times.end() || counter == times.end()) continue;
    Rhythm& rhythm = rhythms_[counter->first][time->first];
    rhythm.gap = std::max(rhythm.gap, block.longest_gap);
    rhythm.share = std::max(rhythm.share, time->second / duration);
  }
}

void ExperimentTotals::add_experiment(const model::Process& process,
                                      const model::Experiment& experiment) {
  Labels& labels = *summary_.labels;
  const format::Experiment& block = experiment.block;
  const bool is_in_step = block.is_in_step != 0;
  const Series series(process.execution,
                      labels.keep(process.value_of(format::key::job).value_or("")),
                      is_in_step ? 0 : process.pid);
  Gathered& gathered = gathered_[{series, block.plan, block.number}];
  gathered.point = {block.point_kind, labels.keep(experiment.point)};
  if (experiment.latency) gathered.latency = labels.keep(*experiment.latency);
  gathered.first_percent = block.first_percent;
  ++gathered.ranks;
  if (is_in_step) gathered.expected_ranks = process.number_of(format::key::ranks).value_or(1);

  const format::Readings& readings = block.readings;
  Trial& sum = gathered.sum;
  sum.target_kind = block.target_kind;
  sum.target = labels.keep(experiment.target);
  sum.percent = block.percent;
  sum.is_in_step = is_in_step;
  sum.steps = static_cast<double>(readings.visits);
  sum.real += each_of(readings.elapsed_ns, readings.visits);
  sum.as_if +=
      each_of(readings.elapsed_ns, readings.visits) - each_of(readings.saved_ns, readings.visits);
  sum.paused += each_of(readings.paused_ns, readings.visits);
  sum.in_target = std::max(sum.in_target, each_of(readings.in_target_ns, readings.visits));
  sum.saved += each_of(readings.saved_ns, readings.visits);
  for (const auto& [kind, label, in_target_ns] : experiment.target_times) {
    Seconds& most = sum.in_targets[{kind, labels.keep(label)}];
    most = std::max(most, each_of(in_target_ns, readings.visits));
  }
  sum.departures += static_cast<double>(readings.departures);
  sum.real_latency += each_of(readings.real_in_flight_ns, 1);
  sum.latency_as_if +=
      Seconds(static_cast<double>(static_cast<std::int64_t>(readings.virtual_in_flight_ns)) / 1e9);
}

void ExperimentTotals::note_modules(const model::Process& process) {
  for (const model::Stacks::Frame& frame : process.stacks.frames) {
    if (!frame.module || frame.module->build_id.empty()) continue;
    auto known = build_ids_.find(frame.module->path);
    if (known == build_ids_.end())
      known = build_ids_.emplace(frame.module->path, frame.module->build_id).first;
    if (known->second != frame.module->build_id) changed_module_ = known->first;
  }
}

void ExperimentTotals::add(const model::Process& process) {
  for (const model::ProgressPoint& point : process.progress)
    progress_[{point.kind, summary_.labels->keep(point.label)}] += point.visits;
  if (!process.value_of(format::key::causal)) return;
  if (!summary_.causal) summary_.causal = std::make_shared<Causal>();
  note_modules(process);
  add_counters(process);
  for (const model::Experiment& experiment : process.experiments)
    add_experiment(process, experiment);
}

// The ranks of a running job are not read at one moment.
void ExperimentTotals::list_counters() {
  for (const auto& [execution, seen] : by_execution_) {
    for (const auto& [point, visits] : seen.by_point) {
      if (visits.ranks < seen.ranks || visits.most - visits.least > 1 + visits.most / 16)
        counters_.at(point).is_on_all_ranks = false;
    }
  }
  for (const auto& [point, counter] : counters_) summary_.causal->counters.push_back(counter);
}

// A rank that took a plan up late has left the others to experiment alone.
std::vector<Trial> ExperimentTotals::list_trials() {
  Causal& causal = *summary_.causal;
  std::vector<Trial> trials;
  if (gathered_.empty()) return trials;
  const Gathered& latest = gathered_.rbegin()->second;
  causal.point = latest.point;
  causal.latency_point = latest.latency;
  causal.percent = latest.first_percent;
  std::map<Series, std::uint64_t> numbers;
  for (const auto& [key, gathered] : gathered_) {
    causal.by_other_points += gathered.point != latest.point ? 1U : 0U;
    if (gathered.point != latest.point ||
        (gathered.ranks < gathered.expected_ranks && !summary_.only_some_ranks))
      continue;
    Trial& trial = trials.emplace_back(gathered.sum);
    trial.series = numbers.try_emplace(std::get<Series>(key), numbers.size()).first->second;
    for (Seconds* time : {&trial.real, &trial.as_if, &trial.paused, &trial.saved})
      *time /= gathered.ranks;
    if (gathered.latency != latest.latency) trial.departures = 0;
    for (Seconds* time : {&trial.real_latency, &trial.latency_as_if})
      *time /= std::max(trial.departures, 1.0);
  }
  return trials;
}

void ExperimentTotals::rank_predictions() {
  Causal& causal = *summary_.causal;
  double lacking = 0;  // as a multiple of the experiments so far
  for (Prediction& prediction : causal.predictions) {
    for (const Kernel& kernel : summary_.kernels) {
      if (prediction.kind == TargetKind::kernel && kernel.label == prediction.label)
        prediction.name = kernel.name;
    }
    const Effect& effect = prediction.effects[causal.percent];
    if (effect.is_known() || prediction.share == 0) continue;
    // A margin falls with the root of the number of experiments.
    lacking = std::max(lacking, effect.gain
                                    ? std::pow(1.5 * effect.gain->margin / Effect::widest_margin, 2)
                                    : 10.0 / static_cast<double>(effect.sightings + 1));
  }
  if (lacking > 0) causal.time_lacking = summary_.wall * std::max(lacking - 1, 1.0);
  const auto key = [&](const Prediction& prediction) {
    const Effect& effect = prediction.effects.at(causal.percent);
    return std::tuple(prediction.share > 0, effect.is_known(),
                      effect.is_known() ? effect.gain->value : prediction.share);
  };
  sort_stably(causal.predictions,
              [&](const Prediction& a, const Prediction& b) { return key(a) > key(b); });
}

void ExperimentTotals::describe_steps(const std::vector<Trial>& trials) {
  Causal& causal = *summary_.causal;
  if (!causal.point) return;
  std::vector<Rhythm> rhythms;
  for (const auto& [label, rhythm] : rhythms_[*causal.point]) rhythms.push_back(rhythm);
  causal.cycle = cycle_of(std::move(rhythms));
  causal.step = mean_step(trials);

  double measured = 0;
  double departures = 0;
  for (const Trial& trial : trials) {
    measured += trial.steps;
    if (trial.percent != 0 || trial.departures == 0) continue;
    departures += trial.departures;
    causal.latency += (trial.real_latency - causal.latency) * trial.departures / departures;
  }
  double all = 0;
  for (const auto& [execution, visits] : visits_by_execution_[*causal.point])
    all += static_cast<double>(visits);
  if (all > 0) causal.coverage = std::min(measured / all, 1.0);
}

void ExperimentTotals::finish() {
  for (const auto& [point, visits] : progress_)
    summary_.progress.push_back({point.first, point.second, visits});
  if (!summary_.causal) return;
  Causal& causal = *summary_.causal;
  list_counters();
  const std::vector<Trial> trials = list_trials();
  causal.experiments = trials.size();
  describe_steps(trials);
  causal.predictions = predict(trials, causal.cycle);
  if (trials.empty()) causal.obstacle = propose(summary_, {}).obstacle;
  rank_predictions();

  causal.has_paused = std::any_of(trials.begin(), trials.end(), [](const Trial& trial) {
    return trial.paused > 0.001 * trial.real;
  });
  if (!changed_module_.empty()) {
    add_warning(summary_.warnings, "causal-rebuilt", 1,
                changed_module_ +
                    " was not the same in all executions, so the answer mixes two programs. Start "
                    "a new run.");
  }
  if (causal.has_paused) {
    add_warning(summary_.warnings, "causal-pauses", 1,
                "The experiments paused threads, and the times of calls include those pauses. For "
                "true times, use quern run.");
  }
  if (std::any_of(summary_.kernels.begin(), summary_.kernels.end(),
                  [](const Kernel& kernel) { return kernel.fenced; })) {
    add_warning(summary_.warnings, "causal-fenced", 1,
                "The experiments waited for each GPU kernel, so they miss what overlap hides. To "
                "allow for it, record with quern run --trace and ask quern report --what-if.");
  }
}

}  // namespace quern::analysis
