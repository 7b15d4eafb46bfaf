// SPDX-License-Identifier: Apache-2.0
// Reads a device's counters around single launches, for --explain.
//
// The counters see all that the device does, so it is drained first, and other threads submit
// nothing until the kernel has ended. A kernel may wait for the host, and then none of that would
// ever return. So a thread of the recorder makes each call, and the program waits for it only for a
// while.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "recorder/device/counter_plan.hpp"
#include "recorder/device/runtimes.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::device {

/// Never destroyed, since its thread may be waiting for the device when the process ends.
class CounterReader {
 public:
  CounterReader(Recording& recording, const Module& module);

  /// From the program's threads. The time that these wait is taken out of the thread's open calls.
  void begin_submission(const Submission& submission, ThreadState& thread);
  void end_submission(ThreadState& thread);

  /// From the collector; see CounterPlan.
  void note(const Activity& kernel, CounterPlan::Label label, NodeRef node);
  void end_round();

  /// Gives the counters back, and reads no more.
  void stop();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Limit = std::chrono::duration<double>;
  enum class Job : std::uint8_t { none, drain, open, begin, end, close };

  [[nodiscard]] std::optional<std::size_t> wanted_set(const Submission& launch,
                                                      CounterPlan::Label label) const;
  bool begin_reading(Lock& lock, const Submission& launch, CounterPlan::Label label);
  void let_others_submit();
  bool run(Lock& lock, Job job, Limit limit);
  void do_job();
  void give_up(const char* reason);
  void set_aside(ThreadState& thread, Ticks since);

  Recording& recording_;
  const CounterAccess& access_;
  Ticks started_at_;

  std::mutex mutex_;
  std::condition_variable changed_;
  CounterPlan plan_;
  std::size_t submitting_ = 0;           ///< threads
  const ThreadState* reader_ = nullptr;  ///< the one whose launch is being read
  std::optional<NoNewCapture> no_new_capture_;
  Correlation launch_ = 0;
  CounterPlan::Choice choice_{};
  Ticks spent_ = 0;
  bool is_open_ = false;
  bool is_stopped_ = false;

  // While there is a job, these are its thread's.
  Job job_ = Job::none;
  bool has_failed_ = false;
  void* context_ = nullptr;
  std::size_t sets_ = 1;
  format::GpuCounts counts_{};
};

}  // namespace quern::recorder::device
