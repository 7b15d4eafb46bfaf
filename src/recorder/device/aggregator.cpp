// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/aggregator.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace quern::recorder::device {
namespace {

// A program may make new streams without end.
constexpr std::size_t most_streams = 64;

void store_shape(format::Shape& stored, const format::Shape& shape) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    store(stored.grid[axis], shape.grid[axis]);
    store(stored.block[axis], shape.block[axis]);
  }
  store(stored.registers, shape.registers);
  store(stored.shared_bytes, shape.shared_bytes);
}

}  // namespace

void Aggregator::read(HostLog& host_log) {
  History& history = histories_[&host_log];
  host_log.take(entries_);
  for (const HostLog::Entry& entry : entries_) {
    history.append(entry);
    if (entry.launch == 0) continue;
    const format::Node& node = profile_.at(entry.node);
    launches_.add(entry.launch, {node.kind == format::Kind::device_call ? node.parent : entry.node,
                                 &history, entry.at});
  }
}

Aggregator::Account& Aggregator::account_of(std::uint32_t device) {
  if (const auto known = accounts_.find(device); known != accounts_.end()) return known->second;
  format::Device blank{};
  blank.name = profile_.intern(module_.device_name(device), Priority::essential);
  blank.number = device;
  blank.limits = module_.limits_of(device);
  format::Device* block = blank.name ? profile_.append(blank, Priority::essential) : nullptr;
  const Skew skew(profile_.ticks_per_second());
  return accounts_.emplace(device, Account{block, Occupancy<Owner>(since_), skew, nullptr, {}})
      .first->second;
}

void Aggregator::add(std::vector<Activity>& work, ThreadState& thread) {
  const auto is_timed = [](const Activity& each) {
    return each.start != 0 && each.end >= each.start;
  };
  const auto timed_end = std::partition(work.begin(), work.end(), is_timed);
  if (timed_end != work.end())
    profile_.count(format::Anomaly::device_work_unfinished, {},
                   static_cast<std::uint64_t>(work.end() - timed_end));
  const auto starts_first = [](const Activity& a, const Activity& b) {
    return std::tie(a.device, a.start) < std::tie(b.device, b.start);
  };
  if (!std::is_sorted(work.begin(), timed_end, starts_first))
    std::sort(work.begin(), timed_end, starts_first);
  for (auto begin = work.begin(); begin != timed_end;) {
    const auto end = std::find_if(
        begin, timed_end, [&](const Activity& each) { return each.device != begin->device; });
    add_to_device(begin, end, thread);
    begin = end;
  }
  write_idle_times(thread.tree);
  if (counters_ != nullptr) counters_->end_round();

  Ticks needed_from = accounts_.empty() ? since_ : ~Ticks{0};
  for (const auto& [number, account] : accounts_)
    needed_from = std::min(needed_from, account.occupancy.until());
  for (auto& [host_log, history] : histories_) history.trim(needed_from);
  launches_.trim();
}

// A gap is blamed on the thread that ended it.
void Aggregator::add_to_device(Iterator begin, Iterator end, ThreadState& thread) {
  Account& account = account_of(begin->device);
  spans_.clear();
  launchers_.clear();
  for (auto work = begin; work != end; ++work) {
    const std::optional<Launches::Launch> seen = launches_.find(*work);
    account.skew.correct(work->start, work->end, seen ? std::optional(seen->at) : std::nullopt);
    const Launches::Launch launch =
        seen.value_or(Launches::Launch{{}, account.latest_thread, work->start});
    account.latest_thread = launchers_.emplace_back(launch.thread);
    format::Node* node =
        thread.tree.device_node(launch.node, work->kind, work->name != nullptr ? work->name : "");
    if (counters_ != nullptr && node != nullptr && launch.node &&
        work->kind == format::Kind::device_kernel)
      counters_->note(*work, profile_.at(launch.node).label, profile_.ref_to(*node));
    const Owner owner{node != nullptr ? count_work(*work, *node, thread.tree) : nullptr,
                      count_in_stream(*work, account)};
    spans_.push_back({work->start, work->end, owner});
    if (thread.trace && node != nullptr) {
      thread.trace->work(profile_.ref_to(*node), *work,
                         owner.stream != nullptr ? owner.stream->id : format::other_streams,
                         launch.at);
    }
  }
  account.occupancy.add(spans_, [&](Ticks from, Ticks to, std::size_t index) {
    if (const History* launcher = launchers_[index]) launcher->account_for(from, to, idle_times_);
  });
  if (account.device != nullptr) {
    store(account.device->busy, account.occupancy.busy());
    store(account.device->overlapped, account.occupancy.overlapped());
  }
  for (const auto& span : spans_) span.owner.add(span.charged, span.overlapped);
}

void Aggregator::Owner::add(Ticks charged, Ticks overlapped) const {
  if (stream != nullptr) store(stream->overlapped, stream->overlapped + overlapped);
  if (details == nullptr) return;
  store(details->charged, details->charged + charged);
  store(details->overlapped, details->overlapped + overlapped);
}

format::DeviceWork* Aggregator::count_work(const Activity& work, format::Node& node,
                                           CallTree& tree) {
  format::DeviceWork*& details = details_[&node];
  if (details == nullptr) {
    format::DeviceWork blank{};
    blank.node = profile_.ref_to(node);
    blank.shape = work.shape;
    details = profile_.append(blank, Priority::essential);
  }
  if (details != nullptr && std::memcmp(&details->shape, &work.shape, sizeof work.shape) != 0) {
    store(details->shapes_differ, 1);
    if (work.end - work.start > node.max) store_shape(details->shape, work.shape);
  }
  store(node.bytes, node.bytes + work.bytes);
  tree.count_any_call(node, work.start, work.end);
  return details;
}

format::Stream* Aggregator::count_in_stream(const Activity& work, Account& account) {
  const bool has_own =
      account.streams.size() < most_streams || account.streams.count(work.stream) != 0;
  const std::uint32_t id = has_own ? work.stream : format::other_streams;
  format::Stream*& stream = account.streams[id];
  if (stream == nullptr && account.device != nullptr) {
    stream = profile_.append(format::Stream{{}, profile_.ref_to(*account.device), id, 0, 0, 0},
                             Priority::leaf);
  }
  if (stream == nullptr) return nullptr;
  store(stream->total, stream->total + (work.end - work.start));
  store(stream->launches, stream->launches + 1);
  return stream;
}

void Aggregator::idle_until(Ticks now, CallTree& tree) {
  for (auto& [number, account] : accounts_) {
    if (account.latest_thread != nullptr)
      account.latest_thread->account_for(account.occupancy.until(), now, idle_times_);
    account.occupancy.idle_until(now);
  }
  write_idle_times(tree);
}

void Aggregator::write_idle_times(CallTree& tree) {
  for (const auto& [offset, time] : idle_times_) {
    if (format::Node* node = tree.device_node({offset}, format::Kind::device_idle, "")) {
      store(node->total, node->total + time);
      store(node->calls, 1);
    }
  }
  idle_times_.clear();
}

}  // namespace quern::recorder::device
