// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/collector.hpp"

#include <chrono>

#include "recorder/entry.hpp"
#include "recorder/own_thread.hpp"

namespace quern::recorder::device {
namespace {

using namespace std::chrono_literals;

constexpr auto period = 250ms;
constexpr auto period_while_awaited = 2ms;
constexpr auto patience = 1s;
constexpr std::size_t most_delivered = 1 << 20;  // only if this thread has stalled

}  // namespace

Collector::Collector(Recording& recording, const Module& module, CounterReader* counters)
    : recording_(recording),
      module_(module),
      aggregator_(recording.profile(), module, counters, recording.now()) {}

int Collector::start() {
  const auto body = [](void* self) { static_cast<Collector*>(self)->collect_until_stopped(); };
  return start_own_thread(thread_, "quern-device", body, this);
}

void Collector::watch(HostLog& host_log) {
  const std::lock_guard lock(mutex_);
  host_logs_.push_back(&host_log);
}

void Collector::deliver(const Activity* activities, std::size_t count) {
  const std::lock_guard lock(mutex_);
  if (delivered_.size() >= most_delivered)
    return recording_.profile().count(format::Anomaly::device_record_dropped, {}, count);
  delivered_.insert(delivered_.end(), activities, activities + count);
}

// Returns whether no work is under way.
bool Collector::collect(bool is_last) {
  const NoFork no_fork;
  bool is_quiet = false;
  record([&](Recording& /*recording*/, ThreadState& thread) {
    const Ticks began = recording_.now();
    is_quiet = module_.flush(is_last);
    std::unique_lock lock(mutex_);
    taken_.clear();
    taken_.swap(delivered_);
    const std::vector<HostLog*> host_logs = host_logs_;
    const bool is_ending = waiting_ > 0 || is_last;
    lock.unlock();
    for (HostLog* host_log : host_logs) aggregator_.read(*host_log);
    aggregator_.add(taken_, thread);
    if (is_quiet && (is_ending || taken_.empty())) aggregator_.idle_until(began, thread.tree);
  });
  return is_quiet;
}

void Collector::collect_until_stopped() {
  std::unique_lock lock(mutex_);
  for (std::uint64_t seen = 0; !stopped_;) {
    changed_.wait_for(lock, waiting_ > 0 && answered_ < seen ? period_while_awaited : period,
                      [&] { return stopping_ || requests_ > seen; });
    seen = requests_;
    const bool is_last = stopping_;
    lock.unlock();
    const bool is_quiet = collect(is_last);
    lock.lock();
    if (is_quiet) answered_ = seen;
    stopped_ = is_last;
    changed_.notify_all();
  }
}

bool Collector::catch_up() {
  std::unique_lock lock(mutex_);
  const std::uint64_t request = ++requests_;
  ++waiting_;
  changed_.notify_all();
  changed_.wait_for(lock, patience, [&] { return answered_ >= request || stopped_; });
  --waiting_;
  return answered_ >= request;
}

void Collector::stop() {
  catch_up();
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  if (!changed_.wait_for(lock, patience, [&] { return stopped_; })) return;
  lock.unlock();
  pthread_join(thread_, nullptr);
}

}  // namespace quern::recorder::device
