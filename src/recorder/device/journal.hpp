// SPDX-License-Identifier: Apache-2.0
// Where in its call tree a thread was at each moment, on its way to the collector. That tells who
// launched a piece of work, and what the host did while the device had none.
#pragma once

#include <mutex>
#include <vector>

#include "recorder/clock.hpp"
#include "recorder/device/module.hpp"
#include "recorder/path_index.hpp"

namespace quern::recorder::device {

class Journal {
 public:
  /// From `at` on, the thread was in `node` and in no child of it.
  struct Entry {
    Ticks at;
    NodeRef node;
    Correlation launch;  ///< of the work that it launched there and then, if any
  };

  /// This and `note_place` are for the thread that owns the journal.
  void note(const Entry& entry) {
    latest_ = entry.node;
    const std::lock_guard lock(mutex_);
    if (entries_.size() < most_entries) entries_.push_back(entry);
  }

  void note_place(NodeRef node, const Clock& clock) {
    if (node.offset != latest_.offset) note({clock.now(), node, 0});
  }

  /// The two vectors go back and forth, so that neither side allocates for long.
  void take(std::vector<Entry>& entries) {
    entries.clear();
    const std::lock_guard lock(mutex_);
    entries.swap(entries_);
  }

 private:
  static constexpr std::size_t most_entries = 1 << 22;  // only if the collector has stalled

  NodeRef latest_{};
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace quern::recorder::device
