// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/counter_reader.hpp"

#include <cerrno>
#include <utility>

#include "recorder/entry.hpp"
#include "recorder/own_thread.hpp"

namespace quern::recorder::device {
namespace {

using namespace std::chrono_literals;

constexpr auto drain_limit = 2s;
constexpr auto call_limit = 20s;

// Readings may take a second, and then one part in so many of the run.
constexpr Ticks budget_parts = 25;

}  // namespace

CounterReader::CounterReader(Recording& recording, const Module& module)
    : recording_(recording),
      access_(module.counters),
      started_at_(recording.now()),
      plan_(recording.profile()) {}

void CounterReader::note(const Activity& kernel, CounterPlan::Label label, NodeRef node) {
  const Lock lock(mutex_);
  plan_.note(kernel, label, node);
}

void CounterReader::end_round() {
  const Lock lock(mutex_);
  plan_.end_round();
}

// The first set matters most, so half of the budget is kept for that of later kernels.
std::optional<std::size_t> CounterReader::wanted_set(const Submission& launch,
                                                     CounterPlan::Label label) const {
  const Ticks budget =
      recording_.profile().ticks_per_second() + (recording_.now() - started_at_) / budget_parts;
  if (launch.symbol == nullptr || is_stopped_ || job_ != Job::none || submitting_ != 1 ||
      (is_open_ && launch.context != context_) || spent_ >= budget)
    return std::nullopt;
  return plan_.wanted_set(launch, label, spent_ < budget / 2 ? sets_ : 1);
}

void CounterReader::begin_submission(const Submission& submission, ThreadState& thread) {
  Lock lock(mutex_);
  if (reader_ != nullptr) {
    const Ticks since = recording_.now();
    changed_.wait_for(lock, call_limit, [this] { return reader_ == nullptr; });
    set_aside(thread, since);
  }
  ++submitting_;
  const CounterPlan::Label label = recording_.profile().at(thread.tree.current()).label;
  if (!wanted_set(submission, label)) return;
  const Ticks since = recording_.now();
  reader_ = &thread;
  no_new_capture_.emplace();
  if (may_be_capturing()) return let_others_submit();
  const bool was_open = is_open_;
  if (!begin_reading(lock, submission, label)) let_others_submit();
  if (was_open == is_open_) spent_ += recording_.now() - since;
  set_aside(thread, since);
}

bool CounterReader::begin_reading(Lock& lock, const Submission& launch,
                                  CounterPlan::Label label) try {
  context_ = launch.context;
  if (!run(lock, Job::drain, drain_limit) || (!is_open_ && !run(lock, Job::open, call_limit)))
    return false;
  const std::optional<std::size_t> set = wanted_set(launch, label);
  if (!set) return false;
  launch_ = launch.correlation;
  choice_ = plan_.choose(launch, label, *set);
  return run(lock, Job::begin, call_limit);
} catch (const std::bad_alloc&) {
  return false;
}

void CounterReader::end_submission(ThreadState& thread) {
  Lock lock(mutex_);
  const bool is_alone = --submitting_ == 0;
  if (reader_ != &thread) return;
  const Ticks since = recording_.now();
  const Limit usual(static_cast<double>(choice_.usual) /
                    static_cast<double>(recording_.profile().ticks_per_second()));
  const bool has_ended = run(lock, Job::drain, drain_limit + 2 * usual);
  if (!has_ended) give_up("a kernel did not end while its counters were being read");
  const bool is_read = has_ended && run(lock, Job::end, call_limit);
  let_others_submit();
  spent_ += recording_.now() - since;
  set_aside(thread, since);
  if (is_read && is_alone) plan_.complete(launch_, counts_);
}

void CounterReader::stop() {
  Lock lock(mutex_);
  is_stopped_ = true;
  if (!changed_.wait_for(lock, call_limit, [this] { return reader_ == nullptr; })) return;
  const NoNewCapture no_new_capture;
  if (!is_open_ || job_ != Job::none || may_be_capturing()) return;
  is_open_ = false;
  if (run(lock, Job::drain, drain_limit)) run(lock, Job::close, drain_limit);
}

void CounterReader::let_others_submit() {
  reader_ = nullptr;
  no_new_capture_.reset();
  changed_.notify_all();
}

// Returns whether the job succeeded in time. One that is late goes on by itself.
bool CounterReader::run(Lock& lock, Job job, Limit limit) {
  job_ = job;
  has_failed_ = false;
  pthread_t thread{};
  const auto body = [](void* self) { static_cast<CounterReader*>(self)->do_job(); };
  int error = ENOMEM;
  try {
    error = start_own_thread(thread, "quern-counters", body, this);
  } catch (const std::bad_alloc&) {
    // Other threads may be waiting for this one to go on.
  }
  if (error != 0) {
    job_ = Job::none;
    give_up("no thread could be started to read them");
    return false;
  }
  pthread_detach(thread);
  if (changed_.wait_for(lock, limit, [this] { return job_ == Job::none; })) return !has_failed_;
  if (job != Job::drain) give_up("the driver did not answer in time");
  return false;
}

void CounterReader::do_job() {
  const Entry entry;  // or the module would be taken for another client of its tracer
  Lock lock(mutex_);
  const Job job = job_;
  std::size_t sets = sets_;
  lock.unlock();
  const char* failure = job == Job::drain   ? access_.drain(context_)
                        : job == Job::open  ? access_.open(context_, sets)
                        : job == Job::begin ? access_.begin(context_, choice_.set)
                        : job == Job::end   ? access_.end(context_, counts_)
                                            : access_.close(context_);
  lock.lock();
  sets_ = sets;
  is_open_ = is_open_ || job == Job::open;
  has_failed_ = failure != nullptr;
  if (has_failed_) give_up(failure);
  job_ = Job::none;
  changed_.notify_all();
}

void CounterReader::give_up(const char* reason) try {
  if (!std::exchange(is_stopped_, true))
    recording_.profile().declare(format::key::no_gpu_counters, reason);
} catch (const std::bad_alloc&) {
  // The report then lacks the reason.
}

void CounterReader::set_aside(ThreadState& thread, Ticks since) {
  const Ticks now = recording_.now();
  const NodeRef node = thread.tree.set_aside(format::reading_counters, since, now);
  if (!node || !thread.host_log) return;
  thread.host_log->note({since, node, 0});
  thread.host_log->note({now, thread.tree.current(), 0});
}

}  // namespace quern::recorder::device
