// SPDX-License-Identifier: Apache-2.0
#include "recorder/hip/work_list.hpp"

#include <algorithm>
#include <utility>

namespace quern::recorder::hip {
namespace {

// The core is exact about idle time only if work reaches it in order, so recent work waits for any
// that may have come before it.
constexpr std::uint64_t held_back_ns = 200'000'000;

// A process that was suspended has had the time but not the batches.
constexpr std::uint64_t overdue_ns = 2'000'000'000;
constexpr int overdue_batches = 8;

constexpr std::size_t more_than_queues_hold = 1 << 20;

std::int64_t boot_time_ns() { return read_nanoseconds(CLOCK_BOOTTIME); }

}  // namespace

WorkList::WorkList(Ticks (*now)()) : now_(now), origin_(Moment::by(now, boot_time_ns)) {}

void WorkList::begin(std::uint64_t key, const device::Activity& work) {
  const std::lock_guard lock(mutex_);
  if (count_ == 0) first_device_ = work.device;
  has_several_devices_ = has_several_devices_ || work.device != first_device_;
  begun_[key] = {work, count_++};
}

void WorkList::end(std::uint64_t key, std::uint64_t start_ns, std::uint64_t end_ns) {
  const std::lock_guard lock(mutex_);
  const auto begun = begun_.extract(key);
  if (!begun) return;
  device::Activity& work = ended_.emplace_back(begun.mapped().work);
  work.start = start_ns;
  work.end = end_ns;
}

std::uint64_t WorkList::count() {
  const std::lock_guard lock(mutex_);
  return count_;
}

void WorkList::note_wait(std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  if (!wait_) wait_ = Wait{count, static_cast<std::uint64_t>(boot_time_ns()), 0};
}

// Which of several devices a wait was for is not known.
std::uint64_t WorkList::count_lost(std::uint64_t now_ns) {
  if (begun_.size() > more_than_queues_hold) return begun_.size();
  if (!wait_ || has_several_devices_) return 0;
  const auto missing = std::count_if(
      begun_.begin(), begun_.end(),
      [count = wait_->count](const auto& entry) { return entry.second.index < count; });
  const bool is_overdue =
      ++wait_->batches >= overdue_batches && now_ns > wait_->ended_ns + overdue_ns;
  if (missing == 0) wait_.reset();
  return is_overdue ? static_cast<std::uint64_t>(missing) : 0;
}

WorkList::Batch WorkList::take(bool is_last) {
  const Moment now = Moment::by(now_, boot_time_ns);
  const auto now_ns = static_cast<std::uint64_t>(now.monotonic_ns);
  Batch batch;
  {
    const std::lock_guard lock(mutex_);
    batch.is_all = begun_.empty();
    batch.lost = count_lost(now_ns);
    const bool takes_all = batch.is_all || is_last || batch.lost > 0;
    const auto held =
        std::partition(ended_.begin(), ended_.end(), [&](const device::Activity& work) {
          return takes_all || work.end + held_back_ns < now_ns;
        });
    batch.work.assign(ended_.begin(), held);
    ended_.erase(ended_.begin(), held);
    if (is_last || batch.lost > 0) {
      for (const auto& [key, begun] : std::exchange(begun_, {})) {
        if (batch.lost == 0) batch.work.push_back(begun.work);
      }
    }
  }
  const auto ticks_at = [&](std::uint64_t ns) {
    const __int128_t ago_ns = static_cast<std::int64_t>(now_ns - ns);
    const __int128_t ago = ago_ns * (now.cycles - origin_.cycles) /
                           std::max<std::int64_t>(now.monotonic_ns - origin_.monotonic_ns, 1);
    return ns != 0 ? now.cycles - static_cast<Ticks>(ago) : 0;
  };
  for (device::Activity& work : batch.work) {
    work.start = ticks_at(work.start);
    work.end = ticks_at(work.end);
  }
  return batch;
}

}  // namespace quern::recorder::hip
