// SPDX-License-Identifier: Apache-2.0
// The ways in for a source of events.
//
// `direct_tree()` is the hot one: this thread's call tree, when nothing stands in the way of its
// `try_` functions. A thread that uses a traced device has the `_journaled` functions instead.
// `record()` serves for everything else. It starts the recording if need be, and shields the
// program: it keeps errno, lets no exception out, and ignores events that arrive while the thread
// is already inside (from a signal handler, or from the recorder's own fence).
#pragma once

#include <string_view>

#include "recorder/recording.hpp"

#define QUERN_EXPORT extern "C" __attribute__((visibility("default")))

namespace quern::recorder {

// Unlike the default model for shared libraries, this one needs no call to find the variable.
[[gnu::tls_model("initial-exec")]] inline thread_local CallTree* this_threads_direct_tree = nullptr;

[[gnu::tls_model("initial-exec")]] inline thread_local Lane* this_threads_journaled_lane = nullptr;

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

// The hot path of a thread that keeps a journal. When these fail, `record()` does the job.

inline void note_in_journal(Lane& lane, Ticks at, device::Correlation launch) {
  const device::Journal::Entry entry{at, lane.tree.current(), launch};
  if (!lane.journal->try_note(entry))
    record([&](Recording& /*recording*/, Lane& own) { own.journal->note(entry); });
}

inline NodeRef try_open_journaled(Step step, const char* label, device::Correlation launch = 0) {
  Lane* lane = this_threads_journaled_lane;
  if (lane == nullptr || label == nullptr ||
      !(lane->tree.try_open_short(step, label) || lane->tree.try_open(step, label)))
    return {};
  note_in_journal(*lane, lane->tree.current_opened_at(), launch);
  return lane->tree.current();
}

/// `try_close(CallTree&, Ticks now)` is one of the tree's own.
template <typename TryClose>
bool try_close_journaled(TryClose try_close) {
  Lane* lane = this_threads_journaled_lane;
  if (lane == nullptr) return false;
  const Ticks now = read_cycle_counter();
  if (!try_close(lane->tree, now)) return false;
  note_in_journal(*lane, now, 0);
  return true;
}

inline bool try_close_journaled_call(std::uint64_t id) {
  return try_close_journaled([id](CallTree& tree, Ticks now) {
    return tree.try_close(id, now) || tree.try_close_notable(id, now);
  });
}

}  // namespace quern::recorder
