// SPDX-License-Identifier: Apache-2.0
#include "recorder/causal/thread_delays.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "format/device.hpp"
#include "recorder/threads/watch.hpp"

namespace quern::recorder::causal {
namespace {

using format::Backend;
using format::Kind;
using format::TargetKind;

[[gnu::tls_model("initial-exec")]] thread_local ThreadDelays own_delays;

Nanoseconds cpu_time() { return read_nanoseconds(CLOCK_THREAD_CPUTIME_ID); }

// The C library's function would be a point at which the thread can be cancelled.
void sleep_for(Nanoseconds under_a_second) {
  const timespec time{0, under_a_second};
  syscall(SYS_nanosleep, &time, nullptr);
}

template <typename Predicate>
bool is_within(const Profile& profile, NodeRef place, Predicate wanted) {
  for (; place; place = profile.at(place).parent) {
    if (wanted(profile.at(place))) return true;
  }
  return false;
}

bool is_kernel_on(Backend backend, const format::Node& node) {
  return format::is_kernel(node.kind) && format::backend_of(node.detail) == backend;
}

}  // namespace

ThreadDelays* ThreadDelays::take(Scheduler& scheduler) {
  ThreadDelays& delays = own_delays;
  if (std::exchange(delays.is_taken_, true)) return nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (delays.scheduler_ == &scheduler) return &delays;
  // It is a new thread, or a forked child's.
  ThreadDelays fresh;
  fresh.scheduler_ = &scheduler;
  fresh.is_taken_ = true;
  fresh.sampled_cpu_ = cpu_time();
  return &(delays = fresh);
}

bool ThreadDelays::is_worker() const {
  const threads::Birth birth = threads::own_birth();
  return birth.role != threads::Role::program ||
         (birth.serial != 0 && birth.serial <= scheduler_->last_pool_birth);
}

// A worker that has regions of its own acts for itself, between kernels.
bool ThreadDelays::is_passive() const {
  return has_ended_ || (is_worker() && (!place_ || scheduler_->open_team_kernels > 0));
}

bool ThreadDelays::is_in_target() const {
  const LocalTarget* target = scheduler_->target_of(epoch_);
  return target != nullptr && target->kind <= TargetKind::region && !is_waiting() &&
         !is_passive() &&
         is_within(scheduler_->profile(), place_,
                   [target](const format::Node& node) { return target->is_at(node); });
}

void ThreadDelays::find_timed_targets() {
  timed_ = scheduler_->timed_targets();
  inside_.reset();
  if (timed_ == nullptr || is_waiting() || is_passive()) return;
  const Profile& profile = scheduler_->profile();
  for (NodeRef place = place_; place; place = profile.at(place).parent) {
    for (std::size_t index = 0; index < timed_->targets.size(); ++index) {
      if (timed_->targets[index]->is_at(profile.at(place))) inside_[index] = true;
    }
  }
}

void ThreadDelays::add_to_timed_targets(Nanoseconds time) const {
  for (std::size_t index = 0; inside_.any() && index < timed_->targets.size(); ++index) {
    if (inside_[index])
      timed_->inside_ns[index].fetch_add(static_cast<std::uint64_t>(time),
                                         std::memory_order_relaxed);
  }
}

// The OpenMP runtime's waits are out of sight, so sleep has to pass for one of them.
bool ThreadDelays::has_slept(Nanoseconds now) {
  if (!scheduler_->has_acting_workers) return false;
  const Nanoseconds before = std::exchange(accounted_cpu_, cpu_time());
  return 2 * (accounted_cpu_ - before) < now - accounted_at_;
}

void ThreadDelays::account(bool may_pause) {
  const Savings::Reading now = scheduler_->savings.read();
  add_to_timed_targets(now.at - accounted_at_);
  if (now.epoch != epoch_) {
    epoch_ = now.epoch;
    credit_ = 0;
    is_gaining_ = was_sampled_in_target_ = false;
  } else if (is_gaining_) {
    scheduler_->in_target_ns += static_cast<std::uint64_t>(now.at - accounted_at_);
  }
  if (has_slept(now.at) || is_gaining_ || is_waiting() || is_passive() || is_in_target())
    credit_ = std::max(credit_, now.saved);
  accounted_at_ = now.at;
  if (may_pause && credit_ < now.saved) pause();
}

// It spins, since a sleep ends late and leaves the core cold, and lets other threads by. But
// another program would keep the core for a whole time slice, far beyond the pause. Once that has
// happened it sleeps instead for a while, which costs nothing where the cores are busy anyway.
void ThreadDelays::pause() {
  constexpr Nanoseconds long_pause = 50'000;
  constexpr Nanoseconds sleep_lateness = 100'000;
  constexpr Nanoseconds time_slice = 500'000;
  const Nanoseconds began_at = accounted_at_;
  Nanoseconds away = 0;
  for (;;) {
    const Savings::Reading now = scheduler_->savings.read();
    const Nanoseconds turn = now.at - std::exchange(accounted_at_, now.at);
    const Nanoseconds owed = now.saved - credit_ - (now.at - began_at);
    const bool are_cores_busy = now.at < scheduler_->cores_busy_until;
    if (turn > sleep_lateness) away += turn;
    if (turn > time_slice && !are_cores_busy) scheduler_->cores_busy_until = now.at + 200 * turn;
    if (now.epoch != epoch_ || owed <= 0) break;
    if (!are_cores_busy && owed > long_pause) sched_yield();
    if (are_cores_busy && owed > 2 * sleep_lateness)
      sleep_for(std::min(owed - sleep_lateness, time_slice));
  }
  const Nanoseconds paused = accounted_at_ - began_at;
  credit_ += paused;
  sampled_cpu_ += paused - away;
  scheduler_->paused_ns += static_cast<std::uint64_t>(paused);
}

void ThreadDelays::go_on(Trigger trigger) {
  if (scheduler_->poll(trigger)) account(false);
  find_timed_targets();
  if (is_gaining_ == is_in_target()) return;
  is_gaining_ = !is_gaining_;
  if (is_gaining_) return scheduler_->savings.enter(epoch_);
  scheduler_->savings.leave(epoch_);
  const Savings::Reading now = scheduler_->savings.read();
  if (now.epoch == epoch_) credit_ = std::max(credit_, now.saved);
}

void ThreadDelays::count_end(ThreadState& thread, NodeRef node) {
  const format::Node& ended = scheduler_->profile().at(node);
  if (ended.kind != Kind::region && !format::is_kernel(ended.kind)) return;
  Ends*& ends = thread.end_counts[node.offset];
  if (ends == nullptr) {
    ends = &scheduler_->ends_of(
        ended.kind == Kind::region ? format::PointKind::region : format::PointKind::kernel,
        ended.label);
  }
  scheduler_->count(*ends);
}

void ThreadDelays::follow(ThreadState& thread) {
  const Profile& profile = scheduler_->profile();
  const NodeRef place = thread.tree.current();
  account(true);
  if (place_ && profile.at(place_).parent.offset == place.offset) {
    try {
      count_end(thread, place_);
    } catch (const std::bad_alloc&) {
      // This step goes uncounted.
    }
  }
  place_ = place;
  const format::Node& node = profile.at(place);
  if (is_kernel_on(Backend::threads, node) && scheduler_->last_pool_birth == 0)
    scheduler_->last_pool_birth = threads::birth_count();
  is_in_mpi_ =
      is_within(profile, place, [](const auto& each) { return each.kind == Kind::mpi_call; });
  const bool is_in_team_kernel = is_within(profile, place, [](const format::Node& each) {
    return is_kernel_on(Backend::openmp, each) || is_kernel_on(Backend::threads, each);
  });
  if (is_in_team_kernel != std::exchange(is_in_team_kernel_, is_in_team_kernel))
    is_in_team_kernel ? ++scheduler_->open_team_kernels : --scheduler_->open_team_kernels;
  if (threads::own_birth().role == threads::Role::openmp_worker && !is_passive())
    scheduler_->has_acting_workers = true;
  go_on();
}

void ThreadDelays::credit_code(Nanoseconds time) {
  credit_ += scheduler_->savings.part_of(epoch_, time);
  scheduler_->in_target_ns += static_cast<std::uint64_t>(time);
  scheduler_->savings.raise_to(epoch_, credit_);
}

void ThreadDelays::sampled(sampler::Sample& sample) {
  const Nanoseconds worked = std::max<Nanoseconds>(cpu_time() - sampled_cpu_, 0);
  sample.cpu_ns = static_cast<std::uint64_t>(worked);
  sampled_cpu_ += worked;
  account(false);
  const LocalTarget* target = scheduler_->target_of(epoch_);
  was_sampled_in_target_ =
      target != nullptr && !is_waiting() && !is_passive() && target->is_in(sample);
  if (was_sampled_in_target_) credit_code(worked);
  // In a kernel, the rest of the team would take its work over.
  account(!is_in_team_kernel_);
  go_on(Trigger::sample);
}

// Its creator had caught up.
void ThreadDelays::begin() {
  const Savings::Reading now = scheduler_->savings.read();
  epoch_ = now.epoch;
  credit_ = now.saved;
  accounted_at_ = now.at;
}

void ThreadDelays::end() {
  account(false);
  if (was_sampled_in_target_) credit_code(std::max<Nanoseconds>(cpu_time() - sampled_cpu_, 0));
  account(true);
  has_ended_ = true;
  go_on();
}

void ThreadDelays::catch_up() {
  account(true);
  go_on();
}

void ThreadDelays::begin_wait() {
  account(true);
  ++waits_;
  go_on();
}

void ThreadDelays::end_wait(bool was_released) {
  if (was_released) account(false);
  waits_ -= waits_ > 0 ? 1 : 0;
  if (!was_released) account(false);
  go_on();
}

}  // namespace quern::recorder::causal
