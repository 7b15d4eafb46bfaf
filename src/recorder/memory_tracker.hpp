// SPDX-License-Identifier: Apache-2.0
// Accounts for allocations by memory space and View label. A true peak needs one order of events
// across threads, so this takes a lock, as the allocation itself did.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "recorder/clock.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder {

class MemoryTracker {
 public:
  struct Event {
    std::string_view space;
    std::string_view label;
    const void* address;
    std::uint64_t bytes;
  };

  /// What an event did. Its time is read under the lock, so that the latest has the true level.
  struct Change {
    Ticks at;
    format::Ref<format::View> view;  ///< nothing if the event was not counted
    std::uint64_t bytes;
    std::uint64_t live_bytes;  ///< in the space
  };

  MemoryTracker(Profile& profile, const Clock& clock) : profile_(profile), clock_(clock) {}

  Change allocate(const Event& event);

  /// Goes by space and address alone, since Kokkos may free under another label.
  Change deallocate(const Event& event);

  /// Calls `visit(Ref<Space>, live bytes)` for each space.
  template <typename Visit>
  void for_each_level(Visit visit) {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, account] : accounts_)
      visit(profile_.ref_to(*account.space), account.space->live_bytes);
  }

 private:
  struct Allocation {
    format::View* view;
    std::uint64_t bytes;
    Ticks since;
  };
  /// A View has, or lately had, two allocations.
  struct Overlap {
    const void* newer;
    Ticks since;
    Ticks until;  ///< zero while the older is alive
  };
  struct Account {
    format::Space* space = nullptr;
    std::unordered_map<std::string_view, format::View*> views;  ///< by their labels in the profile
    format::View* others = nullptr;                             ///< for those that found no room
    std::unordered_map<const void*, Allocation> live;
    std::unordered_map<const format::View*, Overlap> overlaps;
  };

  Account* find_or_add_account(std::string_view name);
  format::View* find_or_add_view(Account& account, std::string_view text);
  void end_overlap(Account& account, const void* address, const Allocation& freed, Ticks now);
  void advance_series(format::Space& space, format::Ticks now);

  Profile& profile_;
  const Clock& clock_;
  std::mutex mutex_;
  std::map<std::string, Account, std::less<>> accounts_;
};

}  // namespace quern::recorder
