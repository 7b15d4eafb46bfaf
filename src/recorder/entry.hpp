// SPDX-License-Identifier: Apache-2.0
// The ways in for a source of events.
//
// `direct_tree()` is the hot one: this thread's call tree, when nothing stands in the way of its
// `try_` functions. A thread that keeps a trace or a device's host log has the `_watched` ones
// instead. `record()` serves for everything else. It starts the recording if need be, and shields
// the program: it keeps errno, lets no exception out, and ignores events that arrive while the
// thread is already inside (from a signal handler, or from the recorder's own fence).
#pragma once

#include <string_view>

#include "recorder/export.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder {

// Unlike the default model for shared libraries, this one needs no call to find the variable.
[[gnu::tls_model("initial-exec")]] inline thread_local CallTree* this_threads_direct_tree = nullptr;

[[gnu::tls_model("initial-exec")]] inline thread_local ThreadState* own_watched_state = nullptr;

inline CallTree* direct_tree() { return this_threads_direct_tree; }

/// These three start nothing, and are safe in a signal handler.
ThreadState* own_thread_state();
Recording* running_recording() noexcept;
bool is_inside_recorder() noexcept;

inline ThreadState* watched_state() { return own_watched_state; }

/// Kokkos and users may pass a null label.
inline std::string_view text_of(const char* label) { return label != nullptr ? label : ""; }

/// Marks the calling thread as inside the recorder while it lives, and keeps its errno. The
/// outermost one decides, as it ends, which hot path the thread may take from then on.
class Entry {
 public:
  Entry() noexcept;
  ~Entry();
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;

  /// Null if nothing can be recorded now.
  [[nodiscard]] ThreadState* thread() const;
  [[nodiscard]] static Recording& recording();

 private:
  int errno_;
  bool nested_;
};

[[gnu::tls_model("initial-exec")]] inline thread_local bool is_in_shared_callback = false;

/// Surrounds a callback of the program's that shares an event with the recorder. It may pass that
/// event on to the recorder's own callback, so events are ignored while this lives.
class SharedCallback {
 public:
  SharedCallback() noexcept;
  ~SharedCallback();
  SharedCallback(const SharedCallback&) = delete;
  SharedCallback& operator=(const SharedCallback&) = delete;

 private:
  bool was_outside_;
};

/// Surrounds an event that is known to be a new one, and so counts even in a SharedCallback.
class NewEvent {
 public:
  NewEvent() noexcept;
  ~NewEvent();
  NewEvent(const NewEvent&) = delete;
  NewEvent& operator=(const NewEvent&) = delete;

 private:
  bool was_in_callback_;
};

/// Calls `write(Recording&, ThreadState&)`, if anything can be recorded.
template <typename Write>
void record(Write write) noexcept {
  const Entry entry;
  try {
    if (ThreadState* thread = entry.thread()) write(Entry::recording(), *thread);
  } catch (const std::bad_alloc&) {
    // The event is lost. The program is out of memory, and will find that out for itself.
  }
}

// The hot path of a watched state, which has a trace, a host log or both. It opens and closes calls
// with the tree's `try_` functions, and then calls `tell_of_begin` or `tell_of_end`. Those serve a
// lone trace inline, and leave the rest to the `tell_all_` functions.

void tell_all_of_begin(ThreadState& thread, device::Correlation launch) noexcept;
void tell_all_of_end(ThreadState& thread, NodeRef node, Ticks now) noexcept;

[[gnu::always_inline]] inline void tell_of_begin(ThreadState& thread) {
  if (thread.host_log || QUERN_UNLIKELY(!thread.trace->try_begin(thread.tree.current(),
                                                                 thread.tree.current_opened_at())))
    tell_all_of_begin(thread, 0);
}

[[gnu::always_inline]] inline void tell_of_end(ThreadState& thread, NodeRef node, Ticks now) {
  if (thread.host_log || QUERN_UNLIKELY(!thread.trace->try_end(node, now)))
    tell_all_of_end(thread, node, now);
}

// These do both steps. When they fail, `record()` does the job.
NodeRef try_open_watched(Step step, const char* label, device::Correlation launch = 0) noexcept;
bool try_close_watched(std::uint64_t id, Ticks now) noexcept;

}  // namespace quern::recorder
