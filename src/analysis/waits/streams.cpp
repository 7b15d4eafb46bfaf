// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/streams.hpp"

#include <algorithm>

#include "analysis/waits/sorting.hpp"

namespace quern::analysis::waits {
namespace {

/// What is held up for longer than this has waited for something.
constexpr Time long_delay_ns = 50'000;

}  // namespace

void Streams::add_call(std::string_view function, const Call& call) {
  const auto mentions = [&](std::string_view word) {
    return function.find(word) != std::string_view::npos;
  };
  if (mentions("Synchronize") || mentions("MemFree_") || function == "hipFree") {
    synchronisations_.push_back(call);
  } else if (call.correlation != 0) {
    launches_.try_emplace(call.correlation, Launch{call, mentions("Memcpy")});
  }
}

const Streams::Launch* Streams::launch_of(const Work& work) const {
  const auto found = launches_.find(work.correlation);
  return found != launches_.end() ? &found->second : nullptr;
}

// From a launch to the start of work that found its stream free.
Time Streams::usual_latency() const {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Time> free_from;
  std::vector<Time> latencies{0};
  for (const Work& work : works_) {
    const Launch* launch = launch_of(work);
    const Time was_free_from = std::exchange(free_from[work.stream], work.end);
    if (launch != nullptr && was_free_from <= launch->call.begin)
      latencies.push_back(work.begin - launch->call.begin);
  }
  const auto middle = latencies.begin() + static_cast<std::ptrdiff_t>(latencies.size() / 2);
  std::nth_element(latencies.begin(), middle, latencies.end());
  return std::clamp<Time>(*middle, 0, long_delay_ns);
}

std::optional<std::size_t> Streams::last_to_end(Time after, Time by) const {
  const auto later = std::partition_point(works_.begin(), works_.end(),
                                          [by](const Work& work) { return work.end <= by; });
  if (later == works_.begin() || later[-1].end <= std::max(after, by - long_delay_ns))
    return std::nullopt;
  return later - 1 - works_.begin();
}

// A launch blocks while the device's queue is full.
void Streams::hold_slow_launches(const std::vector<Replay::Object>& ends) {
  for (const auto& [correlation, launch] : launches_) {
    const Call& call = launch.call;
    if (call.end - call.begin < long_delay_ns) continue;
    if (const auto cause = last_to_end(call.begin, call.end))
      replay_.acquire(call.strand, call.begin, call.end, ends[*cause]);
  }
}

void Streams::finish() {
  if (works_.empty()) return;
  sort_by(works_, [](const Work& work) { return work.end; });
  const Time latency = usual_latency();
  const Replay::Object all_work = replay_.add_object();
  std::vector<Replay::Object> ends;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<Replay::Strand, Time>> streams;
  for (const Work& work : works_) {
    const auto [entry, is_new] = streams.try_emplace(work.stream);
    if (is_new) entry->second = {replay_.add_strand(), 0};
    const Replay::Strand stream = entry->second.first;
    const Time free_from = std::exchange(entry->second.second, work.end);

    const Launch* launch = launch_of(work);
    Time ready_at = free_from;
    if (launch != nullptr) {
      const Time at = launch->call.begin;
      const Replay::Object launched = replay_.add_object();
      replay_.release(launch->call.strand, at, launched,
                      std::clamp<Time>(work.begin - at, 0, latency));
      replay_.acquire(stream, free_from, std::max(work.begin, at + 1), launched);
      ready_at = std::max(ready_at, at);
    }
    // Events are not traced, but work that starts late, just as other work ends, has waited for it.
    if (const auto cause = last_to_end(ready_at + long_delay_ns, work.begin);
        cause && *cause < ends.size())
      replay_.acquire(stream, free_from, work.begin, ends[*cause]);

    replay_.shorten(stream, work.begin, work.end, work.saved_part);
    const Time early = std::min(device_clock_slack_ns, work.end - work.begin);
    replay_.release(stream, work.end, ends.emplace_back(replay_.add_object()), 0, early);
    replay_.release(stream, work.end, all_work, 0, early);
    // A copy that was over before its call was may be one that blocks.
    if (launch != nullptr && launch->is_copy)
      replay_.acquire(launch->call.strand, launch->call.begin, launch->call.end, ends.back());
  }
  // Which stream a call waited for is not known, so it waits for all that had ended by then.
  for (const Call& call : synchronisations_)
    replay_.acquire(call.strand, call.begin, call.end, all_work);
  hold_slow_launches(ends);
}

}  // namespace quern::analysis::waits
