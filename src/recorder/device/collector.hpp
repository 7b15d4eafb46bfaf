// SPDX-License-Identifier: Apache-2.0
// The thread that brings a device's work into the profile, four times a second.
//
// Only this thread asks the module to flush. The program's threads at most wait for it, and never
// for long: a kernel that does not end must not keep the process from ending.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

#include "recorder/device/aggregator.hpp"
#include "recorder/device/module.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::device {

/// Never destroyed, since the module may deliver while the process ends.
class Collector {
 public:
  Collector(Recording& recording, const Module& module, CounterReader* counters);

  /// Returns an errno or zero.
  [[nodiscard]] int start();

  /// The host log must live for ever.
  void watch(HostLog& host_log);
  void deliver(const Activity* activities, std::size_t count);

  /// Waits up to a second for the work that is under way to reach the profile. Returns whether it
  /// did.
  bool catch_up();

  /// The same, and then counts what has still not finished, and ends the thread.
  void stop();

 private:
  void collect_until_stopped();
  bool collect(bool is_last);

  Recording& recording_;
  const Module& module_;
  Aggregator aggregator_;
  pthread_t thread_{};
  std::vector<Activity> taken_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<HostLog*> host_logs_;
  std::vector<Activity> delivered_;
  std::uint64_t requests_ = 0;  ///< to catch up
  std::uint64_t answered_ = 0;
  int waiting_ = 0;
  bool stopping_ = false;
  bool stopped_ = false;
};

}  // namespace quern::recorder::device
