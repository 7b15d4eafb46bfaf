// SPDX-License-Identifier: Apache-2.0
#include "recorder/causal/scheduler.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "format/run.hpp"
#include "recorder/io.hpp"

namespace quern::recorder::causal {
namespace {

using format::PointKind;
using format::Readings;
using sampler::Site;

std::uint64_t load(const std::uint64_t* count) {
  return count != nullptr ? __atomic_load_n(count, __ATOMIC_RELAXED) : 0;
}

Readings operator-(const Readings& end, const Readings& start) {
  return {end.visits - start.visits,
          end.elapsed_ns - start.elapsed_ns,
          end.saved_ns - std::min(start.saved_ns, end.saved_ns),
          end.paused_ns - start.paused_ns,
          end.in_target_ns - start.in_target_ns,
          end.arrivals - start.arrivals,
          end.departures - start.departures,
          end.real_in_flight_ns - start.real_in_flight_ns,
          end.virtual_in_flight_ns - start.virtual_in_flight_ns};
}

// All the ranks of a job ask the file system, together no more than a thousand times a second.
Nanoseconds check_period_for(const Settings& settings) {
  constexpr Nanoseconds millisecond = 1'000'000;
  return millisecond * (settings.job ? settings.job->size.value_or(1) : 1);
}

}  // namespace

bool LocalTarget::is_in(const sampler::Sample& sample) const {
  return std::any_of(sample.sites.begin(), sample.sites.begin() + sample.depth, [this](Site site) {
    const auto after = std::partition_point(
        code.begin(), code.end(), [site](const auto& range) { return range.first <= site; });
    return after != code.begin() && site < after[-1].second;
  });
}

bool LocalTarget::is_at(const format::Node& node) const {
  return node.label.offset == label.offset &&
         (kind == format::TargetKind::region
              ? node.kind == format::Kind::region
              : kind == format::TargetKind::kernel && format::is_kernel(node.kind));
}

Scheduler::Scheduler(Profile& profile, ProgressPoints& points, const Settings& settings)
    : profile_(profile),
      points_(points),
      execution_(settings.execution.value_or(1)),
      plan_path_(std::string(settings.output).append("/").append(format::plan_name)),
      check_period_(check_period_for(settings)) {}

Ends& Scheduler::ends_of(PointKind kind, format::Ref<format::Text> label) {
  const std::lock_guard lock(ends_mutex_);
  const auto [entry, is_new] = ends_.try_emplace({kind, label.offset});
  if (is_new) std::tie(entry->second.kind, entry->second.label) = std::pair(kind, label);
  return entry->second;
}

// This goes on after the experiments, since a long cycle may only show then.
void Scheduler::count(Ends& ends) {
  __atomic_fetch_add(&ends.count, 1, __ATOMIC_RELAXED);
  const Schedule* schedule = counting_;
  const std::uint64_t step = schedule != nullptr ? load(schedule->visits) : 0;
  if (step == 0 || step == ends.latest_step.load(std::memory_order_relaxed) || !ends.label) return;

  const std::lock_guard lock(ends_mutex_);
  ends.latest_step.store(step, std::memory_order_relaxed);
  if (std::exchange(ends.steps, schedule->visits) != schedule->visits) {
    const format::Experiment& terms = schedule->blank;
    const format::Recurrence first{{},   ends.label, terms.point, ends.kind, terms.point_kind, {},
                                   step, 0};
    ends.recurrence = terms.point ? profile_.append(first, Priority::new_label) : nullptr;
  } else if (format::Recurrence* seen = ends.recurrence;
             seen != nullptr && step > seen->latest_step) {
    store(seen->longest_gap, std::max(seen->longest_gap, step - seen->latest_step));
    store(seen->latest_step, step);
  }
}

const TimedTargets* Scheduler::timed_targets() const {
  const Schedule* schedule = running_;
  return schedule != nullptr ? &schedule->timed : nullptr;
}

const std::uint64_t* Scheduler::visits_of(PointKind kind, const std::string& label) {
  if (kind >= PointKind::region) return &ends_of(kind, profile_.intern(label)).count;
  const format::Progress* point = points_.find_or_add(kind, label);
  return point != nullptr ? &point->visits : nullptr;
}

void Scheduler::take_up(format::Plan plan, const sampler::Modules& modules) {
  Schedule& schedule = *schedules_.emplace_back(std::make_unique<Schedule>());
  schedule.blank.plan = plan.serial;
  schedule.blank.point = profile_.intern(plan.point);
  schedule.blank.point_kind = plan.point_kind;
  schedule.blank.is_in_step = plan.is_in_step ? 1 : 0;
  schedule.blank.first_percent = plan.percents.empty() ? 0 : plan.percents.front();
  schedule.visits = visits_of(plan.point_kind, plan.point);
  if (plan.latency) {
    schedule.blank.latency = profile_.intern(*plan.latency);
    schedule.arrivals = visits_of(PointKind::begin, *plan.latency);
    schedule.departures = visits_of(PointKind::end, *plan.latency);
  }
  for (const format::Target& target : plan.targets) {
    LocalTarget& local =
        schedule.targets.emplace_back(LocalTarget{target.kind, profile_.intern(target.label), {}});
    for (const format::CodeRange& range : target.code) {
      const auto module = std::find_if(modules.all().begin(), modules.all().end(),
                                       [&](const auto& each) { return each.path == range.module; });
      schedule.lacks_module = schedule.lacks_module || module == modules.all().end();
      if (module != modules.all().end())
        local.code.emplace_back(sampler::site_of(module->number, range.begin),
                                sampler::site_of(module->number, range.end));
    }
    std::sort(local.code.begin(), local.code.end());
  }
  for (const format::Target& target : plan.only_timed)
    schedule.targets.push_back({target.kind, profile_.intern(target.label), {}});
  for (const LocalTarget& local : schedule.targets) {
    const bool is_call = local.kind <= format::TargetKind::region;
    if (is_call && local.label && schedule.timed.targets.size() < TimedTargets::capacity)
      schedule.timed.targets.push_back(&local);
  }
  if (!plan.targets.empty()) counting_ = &schedule;
  schedule.plan = std::move(plan);
  known_modules_ = modules.all().size();
  wanted_ = &schedule;
}

bool Scheduler::write(const Finished& finished) {
  if (profile_.append(finished.experiment, Priority::new_label) == nullptr) return false;
  for (std::size_t index = 0; index < finished.timed->targets.size(); ++index) {
    const LocalTarget& local = *finished.timed->targets[index];
    const format::TargetTime time{{}, local.label, local.kind, {}, finished.inside_ns[index]};
    if (profile_.append(time, Priority::new_label) == nullptr) return false;
  }
  return true;
}

void Scheduler::tend(const sampler::Modules& modules) {
  for (; written_count_ < finished_count_; ++written_count_) {
    if (write(finished_[written_count_ % finished_.size()]) || is_full_) continue;
    is_full_ = true;
    profile_.count(format::Anomaly::experiments_stopped);
    take_up({}, modules);
  }
  if (is_full_ || real_time() < check_at_) return;
  check_at_ = real_time() + check_period_;

  struct stat status {};
  const bool has_plan = stat(plan_path_.c_str(), &status) == 0;
  const std::int64_t stamp = has_plan ? (status.st_mtim.tv_sec << 30U | status.st_mtim.tv_nsec) ^
                                            static_cast<std::int64_t>(status.st_ino)
                                      : 0;
  const bool may_know_more = !schedules_.empty() && schedules_.back()->lacks_module &&
                             known_modules_ < modules.all().size();
  if (stamp == std::exchange(plan_stamp_, stamp) && !may_know_more) return;
  take_up(format::decode_plan(read_small_file(plan_path_, format::max_plan_bytes))
              .value_or(format::Plan{}),
          modules);
}

bool Scheduler::poll(Trigger trigger) {
  const Schedule* schedule = wanted_;
  const auto is_due = [&] {
    return schedule != running_ || schedule->arrivals != nullptr ||
           load(schedule->visits) >= boundary_;
  };
  if (schedule == nullptr || !is_due() || is_busy_.exchange(true)) return false;
  update_readings(*schedule, trigger);
  const bool has_moved_on = advance(*schedule);
  is_busy_ = false;
  return has_moved_on;
}

// By Little's law, the mean latency is the time spent in flight over the departures.
void Scheduler::update_readings(const Schedule& schedule, Trigger trigger) {
  const Savings::Reading now = savings.read();
  const Readings before = readings_;
  readings_ = {load(schedule.visits),
               static_cast<std::uint64_t>(now.at),
               static_cast<std::uint64_t>(std::max<Nanoseconds>(now.saved, 0)),
               paused_ns,
               in_target_ns,
               load(schedule.arrivals),
               load(schedule.departures),
               before.real_in_flight_ns,
               before.virtual_in_flight_ns};
  const Readings passed = readings_ - before;
  // Coz's points send no events, and what a sample finds stands for the time before it.
  const Readings& state = trigger == Trigger::sample ? readings_ : before;
  const std::uint64_t in_flight = state.arrivals - std::min(state.departures, state.arrivals);
  readings_.real_in_flight_ns += in_flight * passed.elapsed_ns;
  // Savings from a sample come all at once, so this may wrap and come back.
  readings_.virtual_in_flight_ns += in_flight * (passed.elapsed_ns - passed.saved_ns);
}

bool Scheduler::advance(const Schedule& schedule) {
  const format::Plan& plan = schedule.plan;
  const std::uint64_t length = plan.settling_steps + plan.steps;
  const std::uint64_t number = readings_.visits / length;
  if (running_.exchange(&schedule) != &schedule) {
    phase_ = Phase::idle;
    boundary_ = plan.targets.empty() ? UINT64_MAX : (number + 1) * length;
    restart(nullptr, 0, false);
    return true;
  }
  if (readings_.visits < boundary_) return false;

  const bool begins = phase_ != Phase::settling || number != experiment_.number;
  if (begins) {
    if (phase_ == Phase::measuring) finish_experiment(schedule);
    const format::Trial trial = format::trial_of(plan, execution_, number);
    const LocalTarget* local = trial.target ? &schedule.targets[*trial.target] : nullptr;
    experiment_ = schedule.blank;
    experiment_.number = number;
    experiment_.percent = trial.percent;
    if (local != nullptr)
      std::tie(experiment_.target_kind, experiment_.target) = std::pair(local->kind, local->label);
    restart(local, trial.percent, plan.is_in_step);
  }
  const std::uint64_t settled_at = number * length + plan.settling_steps;
  phase_ = readings_.visits < settled_at ? Phase::settling : Phase::measuring;
  boundary_ = phase_ == Phase::settling ? settled_at : (number + 1) * length;
  experiment_.readings = readings_;
  std::copy_n(schedule.timed.inside_ns.begin(), schedule.timed.targets.size(),
              inside_at_start_ns_.begin());
  return begins;
}

void Scheduler::finish_experiment(const Schedule& schedule) {
  if (finished_count_ - written_count_ == finished_.size()) return;
  experiment_.readings = readings_ - experiment_.readings;
  Finished& finished = finished_[finished_count_ % finished_.size()];
  finished.experiment = experiment_;
  finished.timed = &schedule.timed;
  for (std::size_t index = 0; index < schedule.timed.targets.size(); ++index)
    finished.inside_ns[index] = schedule.timed.inside_ns[index] - inside_at_start_ns_[index];
  ++finished_count_;
}

void Scheduler::restart(const LocalTarget* local, std::uint32_t percent, bool is_endless) {
  targets_[++epoch_] = local;
  savings.restart(epoch_, percent, is_endless);
  readings_.saved_ns = 0;
}

}  // namespace quern::recorder::causal
