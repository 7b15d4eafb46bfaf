// SPDX-License-Identifier: Apache-2.0
// What the collector remembers of the host logs, until the device's work has caught up with them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "recorder/device/host_log.hpp"

namespace quern::recorder::device {

/// Time, by the offset of a node.
using TimeByNode = std::unordered_map<std::uint32_t, Ticks>;

/// One thread's recent past.
class History {
 public:
  void append(const HostLog::Entry& entry) { entries_.push_back(entry); }

  /// Adds where the thread was between two moments.
  void account_for(Ticks from, Ticks to, TimeByNode& times) const;

  /// Forgets what came before `needed_from`. If too much remains, its older half loses its order
  /// but keeps each node's time.
  void trim(Ticks needed_from);

 private:
  std::deque<HostLog::Entry> entries_;
};

/// Launches whose work has not been seen yet. Some never have any, so the oldest are forgotten.
class Launches {
 public:
  struct Launch {
    NodeRef node;
    const History* thread;
    Ticks at;
  };

  void add(Correlation correlation, Launch launch) { recent_[correlation] = launch; }
  std::optional<Launch> find(const Activity& work);

  /// Ends a round of `add` and `find`.
  void trim();

 private:
  std::unordered_map<Correlation, Launch> recent_;
  std::unordered_map<Correlation, Launch> old_;
  std::vector<Correlation> found_;
  std::vector<Correlation> found_last_round_;  ///< a large copy may come in several pieces
};

}  // namespace quern::recorder::device
