// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/history.hpp"

#include <algorithm>

namespace quern::recorder::device {
namespace {

constexpr std::size_t most_entries = 1 << 18;
constexpr std::size_t most_unfound_launches = 1 << 17;

}  // namespace

std::size_t History::index_at(Ticks moment) const {
  const auto is_earlier = [moment](const HostLog::Entry& entry) { return entry.at <= moment; };
  const auto latest = entries_.begin() + static_cast<std::ptrdiff_t>(latest_index_);
  const auto after = latest != entries_.end() && is_earlier(*latest)
                         ? std::find_if_not(latest, entries_.end(), is_earlier)
                         : std::partition_point(entries_.begin(), latest, is_earlier);
  return latest_index_ =
             std::max<std::size_t>(static_cast<std::size_t>(after - entries_.begin()), 1) - 1;
}

void History::account_for(Ticks from, Ticks to, TimeByNode& times) const {
  for (std::size_t next = index_at(from); next < entries_.size() && entries_[next].at < to;) {
    const HostLog::Entry& entry = entries_[next++];
    const Ticks begin = std::max(from, entry.at);
    const Ticks end = next < entries_.size() ? std::min(to, entries_[next].at) : to;
    if (end > begin) times[entry.node.offset] += end - begin;
  }
}

void History::trim(Ticks needed_from) {
  std::size_t first = index_at(needed_from);
  if (entries_.size() - first > most_entries) {
    TimeByNode times;
    const std::size_t kept = entries_.size() - most_entries / 2;
    Ticks at = entries_[kept].at;
    account_for(entries_[first].at, at, times);
    first = kept;
    for (const auto& [offset, time] : times) entries_[--first] = {at -= time, {offset}, 0};
  }
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(first));
  latest_index_ = 0;
}

// Ids can come round again, if a tracer counts them in 32 bits.
void Launches::sort_in_new_ones() {
  const auto comes_first = [](const Waiting& a, const Waiting& b) {
    return a.correlation != b.correlation ? a.correlation < b.correlation
                                          : a.launch.at > b.launch.at;
  };
  if (!std::is_sorted(waiting_.begin(), waiting_.end(), comes_first))
    std::stable_sort(waiting_.begin(), waiting_.end(), comes_first);
  sorted_ = waiting_.size();
}

std::optional<Launches::Launch> Launches::find(const Activity& work) {
  if (sorted_ != waiting_.size()) sort_in_new_ones();
  const auto is_before = [&](const Waiting& each) { return each.correlation < work.correlation; };
  auto found = waiting_.begin() + static_cast<std::ptrdiff_t>(next_);
  if (next_ == 0 || !is_before(*(found - 1)) || found == waiting_.end() || is_before(*found))
    found = std::partition_point(waiting_.begin(), waiting_.end(), is_before);
  if (found == waiting_.end() || found->correlation != work.correlation) return std::nullopt;
  next_ = static_cast<std::size_t>(found - waiting_.begin()) + 1;
  if (!work.is_of_graph && found->found == Found::never) found->found = Found::this_round;
  return found->launch;
}

void Launches::trim() {
  const auto is_unfound = [](const Waiting& each) { return each.found == Found::never; };
  Ticks oldest = 0;
  // Those that were found are about to go, and must not push out a long kernel that still runs.
  if (static_cast<std::size_t>(std::count_if(waiting_.begin(), waiting_.end(), is_unfound)) >
      most_unfound_launches) {
    std::vector<Ticks> moments;
    for (const Waiting& each : waiting_) {
      if (is_unfound(each)) moments.push_back(each.launch.at);
    }
    const auto cut = moments.end() - most_unfound_launches / 2;
    std::nth_element(moments.begin(), cut, moments.end());
    oldest = *cut;
  }
  const auto goes = [&](const Waiting& each) {
    return each.found == Found::last_round || each.launch.at < oldest;
  };
  waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), goes), waiting_.end());
  for (Waiting& each : waiting_) each.found = is_unfound(each) ? Found::never : Found::last_round;
  sorted_ = next_ = 0;
}

}  // namespace quern::recorder::device
