// SPDX-License-Identifier: Apache-2.0
// What the collector remembers of the host logs, until the device's work has caught up with them.
#pragma once

#include <cstdint>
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
  /// The entry that holds at that moment, or else the first.
  std::size_t index_at(Ticks moment) const;

  std::vector<HostLog::Entry> entries_;
  mutable std::size_t latest_index_ = 0;  ///< where to search from, as moments mostly come in order
};

/// Launches whose work has not been seen yet. Some never have any, so the oldest are forgotten.
class Launches {
 public:
  struct Launch {
    NodeRef node;
    const History* thread;
    Ticks at;
  };

  void add(Correlation correlation, Launch launch) { waiting_.push_back({correlation, launch}); }
  std::optional<Launch> find(const Activity& work);

  /// Ends a round of `add` and `find`.
  void trim();

 private:
  /// A large copy may come in several pieces, so a launch outlasts the round that found it.
  enum class Found : std::uint8_t { never, this_round, last_round };

  struct Waiting {
    Correlation correlation;
    Launch launch;
    Found found = Found::never;
  };

  void sort_in_new_ones();

  // Launches and their work mostly come in the order of their ids, so a list is cheaper than a map.
  std::vector<Waiting> waiting_;  ///< by correlation, and the latest first among equals
  std::size_t sorted_ = 0;
  std::size_t next_ = 0;  ///< after the one that was found last
};

}  // namespace quern::recorder::device
