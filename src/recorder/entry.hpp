// SPDX-License-Identifier: Apache-2.0
// The two ways in for a source of events.
//
// `direct_tree()` is the hot one: this thread's call tree, when nothing stands in the way of its
// `try_` functions. `record()` serves for everything else. It starts the recording if need be,
// and shields the program: it keeps errno, lets no exception out, and ignores events that arrive
// while the thread is already inside (from a signal handler, or from the recorder's own fence).
#pragma once

#include <string_view>

#include "recorder/recording.hpp"

#define QUERN_EXPORT extern "C" __attribute__((visibility("default")))

namespace quern::recorder {

// Unlike the default model for shared libraries, this one needs no call to find the variable.
[[gnu::tls_model("initial-exec")]] inline thread_local CallTree* this_threads_direct_tree = nullptr;

inline CallTree* direct_tree() { return this_threads_direct_tree; }

/// Kokkos and users may pass a null label.
inline std::string_view text_of(const char* label) { return label != nullptr ? label : ""; }

class Entry {
 public:
  Entry() noexcept;
  ~Entry();
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  /// Null if nothing can be recorded now.
  [[nodiscard]] Lane* lane() const;
  [[nodiscard]] static Recording& recording();

 private:
  int errno_;
  bool nested_;
};

/// Calls `write(Recording&, Lane&)`, if anything can be recorded.
template <typename Write>
void record(Write write) noexcept {
  const Entry entry;
  try {
    if (Lane* lane = entry.lane()) write(Entry::recording(), *lane);
  } catch (const std::bad_alloc&) {
    // The event is lost. The program is out of memory, and will find that out for itself.
  }
}

}  // namespace quern::recorder
