// SPDX-License-Identifier: Apache-2.0
// Work from the moment that it is queued until the core takes it.
//
// The SDK reports an end from a thread of the runtime's, in no fixed order, and often after the
// program's wait for that work has returned. Any thread may call these.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "recorder/clock.hpp"
#include "recorder/device/module.hpp"

namespace quern::recorder::hip {

class WorkList {
 public:
  explicit WorkList(Ticks (*now)());

  void begin(std::uint64_t key, const device::Activity& work);
  /// The times are nanoseconds of CLOCK_BOOTTIME.
  void end(std::uint64_t key, std::uint64_t start_ns, std::uint64_t end_ns);

  /// The number of pieces of work that have begun.
  std::uint64_t count();
  /// The program has waited for its device, and `count` is what had begun before.
  void note_wait(std::uint64_t count);

  struct Batch {
    std::vector<device::Activity> work;
    bool is_all = false;
    std::uint64_t lost = 0;  ///< work that must have ended, and whose record is long overdue
  };

  /// The last batch also has the unfinished work, without times.
  Batch take(bool is_last);

 private:
  struct Begun {
    device::Activity work;
    std::uint64_t index;
  };
  /// The oldest wait that may still lack records.
  struct Wait {
    std::uint64_t count;
    std::uint64_t ended_ns;
    int batches;
  };

  std::uint64_t count_lost(std::uint64_t now_ns);

  Ticks (*now_)();
  Moment origin_;  ///< by the core's clock and by the SDK's

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Begun> begun_;
  std::vector<device::Activity> ended_;  ///< still with the SDK's times
  std::uint64_t count_ = 0;
  std::uint32_t first_device_ = 0;
  bool has_several_devices_ = false;
  std::optional<Wait> wait_;
};

}  // namespace quern::recorder::hip
