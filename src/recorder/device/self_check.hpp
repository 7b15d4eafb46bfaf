// SPDX-License-Identifier: Apache-2.0
// Tries a tracer before any of the program's work is entrusted to it. The device fills some memory
// for a few milliseconds while the host waits, and the records must tell the same story as the
// host's clock. Fills need no code for the device, so they suit any model.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "recorder/device/module.hpp"
#include "recorder/device/runtimes.hpp"
#include "recorder/device/vendor.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::device {

/// Never destroyed, since its thread may be stuck in the runtime.
class SelfCheck {
 public:
  SelfCheck(const Vendor& vendor, const Module& module, Recording& recording)
      : vendor_(vendor), module_(module), recording_(recording) {}

  /// Returns why the tracer is not to be used, or an empty text. It waits for ten seconds at most.
  std::string run();

  /// Each returns whether the event is the check's own affair. All work is, unless it has passed.
  bool takes_call(Correlation correlation);
  bool takes_work(const Activity* activities, std::size_t count);

 private:
  struct Round {
    Ticks began;
    Ticks ended;
  };

  void check_on_this_thread();
  std::string try_rounds(interop::Word memory, interop::Word stream);
  std::vector<Activity> await_work();
  [[nodiscard]] std::string disagreement(const Round& round,
                                         const std::vector<Activity>& work) const;

  template <typename... Arguments>
  void call(const char* function, Arguments... arguments) const;

  const Vendor& vendor_;
  const Module& module_;
  Recording& recording_;
  CurrentDevice device_{};
  std::vector<Correlation> launches_;  ///< of this round; only the check's thread uses them
  std::atomic<bool> has_passed_{false};

  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<Activity> delivered_;
  std::optional<std::string> result_;
};

}  // namespace quern::recorder::device
