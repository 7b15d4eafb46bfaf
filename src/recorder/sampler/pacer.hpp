// SPDX-License-Identifier: Apache-2.0
// Has the kernel signal one thread as it uses the processor.
//
// Such a signal comes only on the way back to the program's own code, so it never interrupts a
// blocking call. A timer on the thread's CPU clock needs no privilege, but is only as fine as the
// kernel's tick. For a higher rate a perf event paces the time in the program, and the timer is
// left the time in the kernel.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>

#include "recorder/perf/event.hpp"
#include "recorder/threads/module.hpp"

namespace quern::recorder::sampler {

using threads::sample_signal;

/// The shortest period of a CPU timer.
std::chrono::nanoseconds kernel_tick();

/// The time that a thread of this process has run for. Nothing once it has ended.
std::optional<std::chrono::nanoseconds> cpu_time_of(pid_t thread);

class Pacer {
 public:
  Pacer(pid_t thread, std::chrono::nanoseconds period);
  ~Pacer();
  Pacer(const Pacer&) = delete;
  Pacer& operator=(const Pacer&) = delete;

  /// Each is an errno or zero. Without its event, it paces at the kernel's tick.
  [[nodiscard]] int timer_error() const { return timer_error_; }
  [[nodiscard]] int event_error() const { return event_error_; }

  /// What the thread's handler keeps of it, and may use after it has gone.
  class Scale {
   public:
    /// The CPU time that a signal stands for.
    std::chrono::nanoseconds weigh(const siginfo_t& signal);

    /// Whether most of the latest signal's `weight` was the operating system's. It must be asked
    /// of every signal.
    bool was_in_system(const siginfo_t& signal, std::chrono::nanoseconds weight);

   private:
    friend Pacer;
    [[nodiscard]] std::int64_t read_timed_ns() const;

    pid_t thread_ = 0;
    std::chrono::nanoseconds event_period_{};  ///< zero with no event
    std::int64_t timed_ns_ = 0;
    std::int64_t in_program_ns_ = 0;
  };

  [[nodiscard]] Scale scale() const;

 private:
  pid_t thread_;
  std::chrono::nanoseconds period_;
  int timer_ = 0;
  int timer_error_ = 0;
  int event_error_ = 0;
  perf::HeldEvent event_;
};

}  // namespace quern::recorder::sampler
