// SPDX-License-Identifier: Apache-2.0
// The kernel's perf events.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <string>
#include <utility>

namespace quern::recorder::perf {

/// Opens an event on one thread, in the group of `leader` if that is not -1. Returns a descriptor,
/// or -1 and sets errno.
int open_event(perf_event_attr attributes, pid_t thread, int leader = -1);

/// Keeps an event alive with no descriptor, which the program might close or miss.
class HeldEvent {
 public:
  HeldEvent() = default;

  /// Closes the descriptor. If that fails to hold the event, errno says why.
  explicit HeldEvent(int descriptor);
  ~HeldEvent();
  HeldEvent(HeldEvent&& other) noexcept { *this = std::move(other); }
  HeldEvent& operator=(HeldEvent&& other) noexcept {
    std::swap(page_, other.page_);
    return *this;
  }

  explicit operator bool() const { return page_ != nullptr; }

 private:
  void* page_ = nullptr;
};

/// Why an event could not be had, and what would help. It follows the word "because".
std::string explain_refusal(int error);

}  // namespace quern::recorder::perf
