// SPDX-License-Identifier: Apache-2.0
// One thread's part in a virtual speed-up.
//
// The target runs no faster. Instead every thread must account for the savings: by being in the
// target itself, by waiting for a thread that has accounted for them, or else by pausing. It does
// so before anything that another thread could notice. The program then runs as it would with a
// faster target, in a time that is longer by just the savings.
//
// An OpenMP team acts as its first thread, which pauses between kernels while the others idle.
#pragma once

#include <atomic>
#include <cerrno>

#include "recorder/causal/scheduler.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::causal {

class ThreadDelays {
 public:
  /// Calls `function` with the calling thread's delays, if there are experiments. It is safe in a
  /// signal handler, which finds no delays if the thread is in the middle of another function.
  template <typename Function>
  static void with_own(Recording& recording, Function function) {
    ThreadDelays* delays =
        recording.scheduler() != nullptr ? take(*recording.scheduler()) : nullptr;
    if (delays == nullptr) return;
    const int saved_errno = errno;
    function(*delays);
    errno = saved_errno;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    delays->is_taken_ = false;
  }

  /// After each of the thread's events. Unlike the rest, it may allocate.
  void follow(ThreadState& thread);

  /// Takes the time of pauses out of the sample's.
  void sampled(sampler::Sample& sample);

  /// At the start and at the end of the thread.
  void begin();
  void end();

  /// Pauses for what it owes, before it does what another thread could notice.
  void catch_up();

  /// Around a call that may block. A thread that another released owes nothing for the wait.
  void begin_wait();
  void end_wait(bool was_released);

 private:
  static ThreadDelays* take(Scheduler& scheduler);

  [[nodiscard]] bool is_worker() const;
  [[nodiscard]] bool is_passive() const;
  [[nodiscard]] bool is_waiting() const { return waits_ > 0 || is_in_mpi_; }
  [[nodiscard]] bool is_in_target() const;

  /// Accounts for the time since it last did, as the thread spent it.
  void account(bool may_pause);

  /// Then says how it spends the time from now on.
  void go_on(Trigger trigger = Trigger::event);

  void find_timed_targets();
  void add_to_timed_targets(Nanoseconds time) const;
  void pause();
  void credit_code(Nanoseconds time);
  bool has_slept(Nanoseconds now);
  void count_end(ThreadState& thread, NodeRef node);

  Scheduler* scheduler_ = nullptr;
  bool is_taken_ = false;
  bool has_ended_ = false;

  NodeRef place_{};  ///< nothing until it has sent an event
  bool is_in_mpi_ = false;
  bool is_in_team_kernel_ = false;
  std::uint32_t waits_ = 0;

  Savings::Epoch epoch_ = 0;
  Nanoseconds credit_ = 0;  ///< how much of the savings it has accounted for
  Nanoseconds accounted_at_ = 0;
  Nanoseconds accounted_cpu_ = 0;
  bool is_gaining_ = false;

  const TimedTargets* timed_ = nullptr;
  TimedTargets::Set inside_;  ///< those of `timed_` that it works in

  Nanoseconds sampled_cpu_ = 0;  ///< its CPU time at its last sample, and its pauses since
  bool was_sampled_in_target_ = false;
};

}  // namespace quern::recorder::causal
