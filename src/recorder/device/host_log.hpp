// SPDX-License-Identifier: Apache-2.0
// Where in its call tree a thread was at each moment, on its way to the collector. That tells who
// launched a piece of work, and what the host did while the device had none.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "recorder/clock.hpp"
#include "recorder/device/module.hpp"
#include "recorder/path_index.hpp"

namespace quern::recorder::device {

class HostLog {
 public:
  /// From `at` on, the thread was in `node` and in no child of it.
  struct Entry {
    Ticks at;
    NodeRef node;
    Correlation launch;  ///< of the work that it launched there and then, if any
  };

  /// This and the next two are for the thread that owns the host log. This one never waits or
  /// allocates.
  bool try_note(const Entry& entry) {
    if (!try_lock(Holder::owner)) return false;
    const bool has_room = entries_.size() < entries_.capacity();
    if (has_room) {
      entries_.push_back(entry);
      latest_ = entry.node;
    }
    unlock();
    return has_room;
  }

  void note(const Entry& entry) {
    // The owner holds it only if this is a signal handler that interrupted it.
    while (!try_note(entry) && holder_.load(std::memory_order_relaxed) != Holder::owner) {
      if (!try_lock(Holder::owner)) {
        sched_yield();
      } else if (!grow_and_unlock()) {
        return;
      }
    }
  }

  void note_place(NodeRef node, const Clock& clock) {
    if (node.offset != latest_.offset) note({clock.now(), node, 0});
  }

  /// The two vectors go back and forth, so that neither side allocates for long.
  void take(std::vector<Entry>& entries) {
    entries.clear();
    while (!try_lock(Holder::collector)) sched_yield();
    entries.swap(entries_);
    unlock();
  }

 private:
  enum class Holder : std::uint8_t { none, owner, collector };
  static constexpr std::size_t most_entries = 1 << 22;  // only if the collector has stalled

  bool try_lock(Holder holder) {
    Holder none = Holder::none;
    return holder_.compare_exchange_strong(none, holder, std::memory_order_acquire,
                                           std::memory_order_relaxed);
  }
  void unlock() { holder_.store(Holder::none, std::memory_order_release); }

  bool grow_and_unlock() {
    try {
      entries_.reserve(std::min(std::max<std::size_t>(2 * entries_.size(), 1024), most_entries));
    } catch (const std::bad_alloc&) {
      // The entry is lost.
    }
    const bool has_room = entries_.size() < entries_.capacity();
    unlock();
    return has_room;
  }

  NodeRef latest_{};
  std::atomic<Holder> holder_{Holder::none};
  std::vector<Entry> entries_;
};

}  // namespace quern::recorder::device
