// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/history.hpp"

#include <algorithm>

namespace quern::recorder::device {
namespace {

constexpr std::size_t most_entries = 1 << 18;
constexpr std::size_t most_recent_launches = 1 << 16;

}  // namespace

void History::account_for(Ticks from, Ticks to, TimeByNode& times) const {
  auto next =
      std::partition_point(entries_.begin(), entries_.end(),
                           [from](const HostLog::Entry& entry) { return entry.at <= from; });
  if (next != entries_.begin()) --next;
  while (next != entries_.end() && next->at < to) {
    const HostLog::Entry& entry = *next++;
    const Ticks begin = std::max(from, entry.at);
    const Ticks end = next != entries_.end() ? std::min(to, next->at) : to;
    if (end > begin) times[entry.node.offset] += end - begin;
  }
}

void History::trim(Ticks needed_from) {
  while (entries_.size() > 1 && entries_[1].at <= needed_from) entries_.pop_front();
  if (entries_.size() <= most_entries) return;
  const auto kept = entries_.end() - most_entries / 2;
  TimeByNode times;
  Ticks at = kept->at;
  account_for(entries_.front().at, at, times);
  entries_.erase(entries_.begin(), kept);
  for (const auto& [offset, time] : times) entries_.push_front({at -= time, {offset}, 0});
}

std::optional<Launches::Launch> Launches::find(const Activity& work) {
  for (const auto* launches : {&recent_, &old_}) {
    const auto launch = launches->find(work.correlation);
    if (launch == launches->end()) continue;
    if (!work.is_of_graph) found_.push_back(work.correlation);
    return launch->second;
  }
  return std::nullopt;
}

void Launches::trim() {
  // Those just found are about to go, and must not push out a long kernel that still runs.
  const std::size_t leaving = found_.size();
  for (const Correlation correlation : found_last_round_) {
    if (recent_.erase(correlation) == 0) old_.erase(correlation);
  }
  found_last_round_.swap(found_);
  found_.clear();
  if (recent_.size() > most_recent_launches + leaving) {
    old_.swap(recent_);
    recent_.clear();
  }
}

}  // namespace quern::recorder::device
