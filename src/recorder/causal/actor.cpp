// SPDX-License-Identifier: Apache-2.0
#include "recorder/causal/actor.hpp"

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

[[gnu::tls_model("initial-exec")]] thread_local Actor own_actor;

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

Actor* Actor::take(Conductor& conductor) {
  Actor& actor = own_actor;
  if (std::exchange(actor.is_taken_, true)) return nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (actor.conductor_ == &conductor) return &actor;
  // It is a new thread, or a forked child's.
  Actor fresh;
  fresh.conductor_ = &conductor;
  fresh.is_taken_ = true;
  fresh.sampled_cpu_ = cpu_time();
  return &(actor = fresh);
}

bool Actor::is_worker() const {
  const threads::Birth birth = threads::own_birth();
  return birth.role != threads::Role::program ||
         (birth.serial != 0 && birth.serial <= conductor_->last_pool_birth);
}

// A worker that has regions of its own acts for itself, between kernels.
bool Actor::is_passive() const {
  return has_ended_ || (is_worker() && (!place_ || conductor_->open_team_kernels > 0));
}

bool Actor::is_in_target() const {
  const Aim* aim = conductor_->aim_of(epoch_);
  return aim != nullptr && aim->kind <= TargetKind::region && !is_waiting() && !is_passive() &&
         is_within(conductor_->profile(), place_,
                   [aim](const format::Node& node) { return aim->is_at(node); });
}

void Actor::find_timed_aims() {
  timed_ = conductor_->timed_aims();
  inside_.reset();
  if (timed_ == nullptr || is_waiting() || is_passive()) return;
  const Profile& profile = conductor_->profile();
  for (NodeRef place = place_; place; place = profile.at(place).parent) {
    for (std::size_t index = 0; index < timed_->aims.size(); ++index) {
      if (timed_->aims[index]->is_at(profile.at(place))) inside_[index] = true;
    }
  }
}

void Actor::add_to_timed_aims(Nanoseconds time) const {
  for (std::size_t index = 0; inside_.any() && index < timed_->aims.size(); ++index) {
    if (inside_[index])
      timed_->inside_ns[index].fetch_add(static_cast<std::uint64_t>(time),
                                         std::memory_order_relaxed);
  }
}

// The OpenMP runtime's waits are out of sight, so sleep has to pass for one of them.
bool Actor::has_slept(Nanoseconds now) {
  if (!conductor_->has_acting_workers) return false;
  const Nanoseconds before = std::exchange(accounted_cpu_, cpu_time());
  return 2 * (accounted_cpu_ - before) < now - accounted_at_;
}

void Actor::account(bool may_pause) {
  const Savings::Reading now = conductor_->savings.read();
  add_to_timed_aims(now.at - accounted_at_);
  if (now.epoch != epoch_) {
    epoch_ = now.epoch;
    credit_ = 0;
    is_gaining_ = was_sampled_in_target_ = false;
  } else if (is_gaining_) {
    conductor_->in_target_ns += static_cast<std::uint64_t>(now.at - accounted_at_);
  }
  if (has_slept(now.at) || is_gaining_ || is_waiting() || is_passive() || is_in_target())
    credit_ = std::max(credit_, now.saved);
  accounted_at_ = now.at;
  if (may_pause && credit_ < now.saved) pause();
}

// It spins, since a sleep ends late and leaves the core cold, and lets other threads by. But
// another program would keep the core for a whole time slice, far beyond the pause. Once that has
// happened it sleeps instead for a while, which costs nothing where the cores are busy anyway.
void Actor::pause() {
  constexpr Nanoseconds long_pause = 50'000;
  constexpr Nanoseconds sleep_lateness = 100'000;
  constexpr Nanoseconds time_slice = 500'000;
  const Nanoseconds began_at = accounted_at_;
  Nanoseconds away = 0;
  for (;;) {
    const Savings::Reading now = conductor_->savings.read();
    const Nanoseconds turn = now.at - std::exchange(accounted_at_, now.at);
    const Nanoseconds owed = now.saved - credit_ - (now.at - began_at);
    const bool are_cores_busy = now.at < conductor_->cores_busy_until;
    if (turn > sleep_lateness) away += turn;
    if (turn > time_slice && !are_cores_busy) conductor_->cores_busy_until = now.at + 200 * turn;
    if (now.epoch != epoch_ || owed <= 0) break;
    if (!are_cores_busy && owed > long_pause) sched_yield();
    if (are_cores_busy && owed > 2 * sleep_lateness)
      sleep_for(std::min(owed - sleep_lateness, time_slice));
  }
  const Nanoseconds paused = accounted_at_ - began_at;
  credit_ += paused;
  sampled_cpu_ += paused - away;
  conductor_->paused_ns += static_cast<std::uint64_t>(paused);
}

void Actor::go_on(Occasion occasion) {
  if (conductor_->poll(occasion)) account(false);
  find_timed_aims();
  if (is_gaining_ == is_in_target()) return;
  is_gaining_ = !is_gaining_;
  if (is_gaining_) return conductor_->savings.enter(epoch_);
  conductor_->savings.leave(epoch_);
  const Savings::Reading now = conductor_->savings.read();
  if (now.epoch == epoch_) credit_ = std::max(credit_, now.saved);
}

void Actor::count_end(Lane& lane, NodeRef node) {
  const format::Node& ended = conductor_->profile().at(node);
  if (ended.kind != Kind::region && !format::is_kernel(ended.kind)) return;
  Ends*& ends = lane.end_counts[node.offset];
  if (ends == nullptr) {
    ends = &conductor_->ends_of(
        ended.kind == Kind::region ? format::PointKind::region : format::PointKind::kernel,
        ended.label);
  }
  conductor_->count(*ends);
}

void Actor::follow(Lane& lane) {
  const Profile& profile = conductor_->profile();
  const NodeRef place = lane.tree.current();
  account(true);
  if (place_ && profile.at(place_).parent.offset == place.offset) {
    try {
      count_end(lane, place_);
    } catch (const std::bad_alloc&) {
      // This step goes uncounted.
    }
  }
  place_ = place;
  const format::Node& node = profile.at(place);
  if (is_kernel_on(Backend::threads, node) && conductor_->last_pool_birth == 0)
    conductor_->last_pool_birth = threads::birth_count();
  is_in_mpi_ =
      is_within(profile, place, [](const auto& each) { return each.kind == Kind::mpi_call; });
  const bool is_in_team_kernel = is_within(profile, place, [](const format::Node& each) {
    return is_kernel_on(Backend::openmp, each) || is_kernel_on(Backend::threads, each);
  });
  if (is_in_team_kernel != std::exchange(is_in_team_kernel_, is_in_team_kernel))
    is_in_team_kernel ? ++conductor_->open_team_kernels : --conductor_->open_team_kernels;
  if (threads::own_birth().role == threads::Role::openmp_worker && !is_passive())
    conductor_->has_acting_workers = true;
  go_on();
}

void Actor::credit_code(Nanoseconds time) {
  credit_ += conductor_->savings.part_of(epoch_, time);
  conductor_->in_target_ns += static_cast<std::uint64_t>(time);
  conductor_->savings.raise_to(epoch_, credit_);
}

void Actor::sampled(sampler::Sample& sample) {
  const Nanoseconds worked = std::max<Nanoseconds>(cpu_time() - sampled_cpu_, 0);
  sample.cpu_ns = static_cast<std::uint64_t>(worked);
  sampled_cpu_ += worked;
  account(false);
  const Aim* aim = conductor_->aim_of(epoch_);
  was_sampled_in_target_ = aim != nullptr && !is_waiting() && !is_passive() && aim->is_in(sample);
  if (was_sampled_in_target_) credit_code(worked);
  // In a kernel, the rest of the team would take its work over.
  account(!is_in_team_kernel_);
  go_on(Occasion::sample);
}

// Its creator had caught up.
void Actor::begin() {
  const Savings::Reading now = conductor_->savings.read();
  epoch_ = now.epoch;
  credit_ = now.saved;
  accounted_at_ = now.at;
}

void Actor::end() {
  account(false);
  if (was_sampled_in_target_) credit_code(std::max<Nanoseconds>(cpu_time() - sampled_cpu_, 0));
  account(true);
  has_ended_ = true;
  go_on();
}

void Actor::catch_up() {
  account(true);
  go_on();
}

void Actor::begin_wait() {
  account(true);
  ++waits_;
  go_on();
}

void Actor::end_wait(bool was_released) {
  if (was_released) account(false);
  waits_ -= waits_ > 0 ? 1 : 0;
  if (!was_released) account(false);
  go_on();
}

}  // namespace quern::recorder::causal
