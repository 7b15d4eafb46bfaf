// SPDX-License-Identifier: Apache-2.0
#include "recorder/memory_tracker.hpp"

#include <algorithm>

#include "format/affixes.hpp"

namespace quern::recorder {

using format::Anomaly;
using format::Space;
using format::View;

namespace {

constexpr std::uint16_t first_period_log2 = 16;

// Keeps what the View held at the space's peak, before it changes for the first time since.
void settle(View& view, const Space& space) {
  if (view.peak_serial == space.peak_serial) return;
  store(view.at_peak_bytes, view.live_bytes);
  store(view.peak_serial, space.peak_serial);
}

void release(Space& space, View& view, std::uint64_t bytes) {
  settle(view, space);
  store(view.live_allocations, view.live_allocations - 1);
  store(view.live_bytes, view.live_bytes - bytes);
  store(space.live_bytes, space.live_bytes - bytes);
}

// Back ends allocate before Kokkos starts the tool, and may free that memory in its sight.
bool may_predate_recording(std::string_view label) {
  return label == "[unlabeled]" || format::starts_with(label, "Kokkos::");
}

}  // namespace

MemoryTracker::Account* MemoryTracker::find_or_add_account(std::string_view name) {
  if (const auto known = accounts_.find(name); known != accounts_.end()) return &known->second;
  Space blank{};
  blank.name = profile_.intern(name, Priority::leaf);
  blank.period_log2 = first_period_log2;
  Space* space = blank.name ? profile_.append(blank, Priority::leaf) : nullptr;
  if (space == nullptr) return nullptr;
  Account& account = accounts_[std::string(name)];
  account.space = space;
  return &account;
}

View* MemoryTracker::find_or_add_view(Account& account, std::string_view text) {
  text = text.substr(0, format::max_label_bytes);
  if (const auto known = account.views.find(text); known != account.views.end())
    return known->second;
  View blank{};
  blank.space = profile_.ref_to(*account.space);
  blank.label = profile_.intern(text);
  if (View* view = blank.label ? profile_.append(blank, Priority::leaf) : nullptr)
    return account.views[profile_.text(blank.label)] = view;
  blank.label = {};
  if (account.others == nullptr) account.others = profile_.append(blank, Priority::essential);
  return account.others;
}

// Brings the series up to `now`, at the present level. A full series halves its resolution.
void MemoryTracker::advance_series(Space& space, format::Ticks now) {
  const format::Ticks elapsed = now - std::min(profile_.header().started_at, now);
  while (elapsed >> space.period_log2 >= format::series_capacity) {
    const std::size_t count = space.series_count;
    for (std::size_t first = 0; first < count; first += 2) {
      store(space.series[first / 2],
            std::max(space.series[first], space.series[std::min(first + 1, count - 1)]));
    }
    store(space.series_count, static_cast<std::uint16_t>((count + 1) / 2));
    store(space.period_log2, static_cast<std::uint16_t>(space.period_log2 + 1));
  }
  while (space.series_count <= elapsed >> space.period_log2) {
    store(space.series[space.series_count], space.live_bytes);
    store(space.series_count, static_cast<std::uint16_t>(space.series_count + 1));
  }
}

// A View was replaced if its older allocation goes first and soon, and its newer one then lives on.
// Two Views that merely share a label live side by side for long, or end together.
void MemoryTracker::end_overlap(Account& account, const void* address, const Allocation& freed,
                                Ticks now) {
  const auto found = account.overlaps.find(freed.view);
  if (found == account.overlaps.end()) return;
  View& view = *freed.view;
  Overlap& overlap = found->second;
  if (overlap.until == 0 && address != overlap.newer && view.live_allocations == 2) {
    constexpr double slowest_copy_bytes_per_s = 1e8;
    const double longest_s = 0.01 + static_cast<double>(view.live_bytes) / slowest_copy_bytes_per_s;
    if (overlap.since <= account.space->peak_at &&
        static_cast<double>(now - overlap.since) <
            longest_s * static_cast<double>(profile_.ticks_per_second())) {
      store(view.replaced_bytes, freed.bytes);
      store(view.replaced_serial, account.space->peak_serial);
      overlap.until = now;
      return;
    }
  }
  if (overlap.until != 0 && now - overlap.until < (overlap.until - overlap.since) / 10)
    store(view.replaced_bytes, 0);
  account.overlaps.erase(found);
}

MemoryTracker::Change MemoryTracker::allocate(const Event& event) {
  const std::lock_guard lock(mutex_);
  const Ticks now = clock_.now();
  Account* account = find_or_add_account(event.space);
  View* view = account != nullptr ? find_or_add_view(*account, event.label) : nullptr;
  if (view == nullptr) {
    profile_.count(Anomaly::event_dropped);
    return {now, {}, 0, 0};
  }
  Space& space = *account->space;
  advance_series(space, now);

  Allocation& allocation = account->live[event.address];
  if (allocation.view != nullptr) {
    // Empty allocations have no address of their own.
    if (event.address != nullptr) profile_.count(Anomaly::reused_address, allocation.view->label);
    release(space, *allocation.view, allocation.bytes);
  }
  allocation = {view, event.bytes, now};

  if (view->live_allocations == 1 && view->label) account->overlaps[view] = {event.address, now, 0};
  if (view->live_allocations == 2) account->overlaps.erase(view);

  settle(*view, space);
  store(view->allocations, view->allocations + 1);
  store(view->most_live_bytes, std::max(view->most_live_bytes, view->live_bytes + event.bytes));
  store(view->allocated_bytes, view->allocated_bytes + event.bytes);
  store(view->live_allocations, view->live_allocations + 1);
  store(view->live_bytes, view->live_bytes + event.bytes);
  store(space.live_bytes, space.live_bytes + event.bytes);
  std::uint64_t& level = space.series[space.series_count - 1U];
  store(level, std::max(level, space.live_bytes));
  if (space.live_bytes > space.peak_bytes) {
    store(space.peak_serial, space.peak_serial + 1);
    store(space.peak_bytes, space.live_bytes);
    store(space.peak_at, now);
  }
  return {now, profile_.ref_to(*view), event.bytes, space.live_bytes};
}

MemoryTracker::Change MemoryTracker::deallocate(const Event& event) {
  const std::lock_guard lock(mutex_);
  const Ticks now = clock_.now();
  if (const auto account = accounts_.find(event.space); account != accounts_.end()) {
    if (const auto entry = account->second.live.extract(event.address)) {
      Space& space = *account->second.space;
      const auto [view, bytes, since] = entry.mapped();
      advance_series(space, now);
      end_overlap(account->second, event.address, entry.mapped(), now);
      release(space, *view, bytes);
      store(view->lived, view->lived + (now - std::min(since, now)));
      return {now, profile_.ref_to(*view), bytes, space.live_bytes};
    }
  }
  if (event.address != nullptr && !may_predate_recording(event.label)) {
    profile_.count(Anomaly::unmatched_free, profile_.intern(event.label.substr(0, 256)));
  }
  return {now, {}, 0, 0};
}

}  // namespace quern::recorder
