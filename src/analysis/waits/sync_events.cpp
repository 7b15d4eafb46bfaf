// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/sync_events.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/totals/breakdown.hpp"
#include "analysis/waits/sorting.hpp"
#include "format/affixes.hpp"
#include "model/trace_reader.hpp"

namespace quern::analysis::waits {
namespace {

using format::Record;

template <typename List>
std::uint32_t next_index(const List& list) {
  return static_cast<std::uint32_t>(list.size());
}

// Messages of one channel arrive in the order in which their receives were posted, and that need
// not be the order in which they completed. A message that has no number gets its place.
void number_messages(std::vector<SyncEvents::Message>& messages,
                     const std::vector<std::uint64_t>& posted) {
  const auto channel = [&](std::size_t index) {
    return std::tie(messages[index].communicator, messages[index].peer, messages[index].tag);
  };
  std::vector<std::size_t> order(messages.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return channel(a) != channel(b) ? channel(a) < channel(b) : posted[a] < posted[b];
  });
  std::vector<std::uint64_t> numbers;
  for_each_group(order, channel, [&](auto begin, auto end) {
    numbers.clear();
    for (auto index = begin; index != end; ++index) {
      if (!messages[*index].is_probe) numbers.push_back(messages[*index].number);
    }
    std::sort(numbers.begin(), numbers.end());
    std::size_t place = 0;
    for (auto index = begin; index != end; ++index) {
      SyncEvents::Message& message = messages[*index];
      if (message.number == 0) message.number = place + 1;
      if (!message.is_probe && numbers[place++] != 0) message.number = numbers[place - 1];
    }
  });
}

class Reader : public model::TraceVisitor {
 public:
  Reader(const model::Process& process, const Process& entry, Time start, SyncEvents& events)
      : process_(process),
        entry_(entry),
        start_(start),
        events_(events),
        thread_numbers_(thread_numbers(process)) {
    events_.begin = events_.end = start;
  }

  void thread(model::NodeIndex root) override {
    thread_ = thread_numbers_[static_cast<std::size_t>(root)];
  }

  void begin(const model::Call& call) override {
    const model::Node& node = process_.at(call.node);
    if (thread_ == 0 && !events_.has_events)
      events_.begin = is_from_the_start() ? start_ : at(call.begin);
    events_.has_events = events_.has_events || thread_ == 0;
    const bool polls_again = std::exchange(fruitless_poll_, std::nullopt) == call.node &&
                             follows_closely(at(call.begin));
    if (node.kind != Kind::mpi_call) return;
    if (!polls_again)
      events_.calls.push_back(
          {at(call.begin), 0, thread_, path_id_of(entry_, call.node), !call.began_earlier});
    has_news_ = false;
  }

  void end(const model::Call& call) override {
    const model::Node& node = process_.at(call.node);
    if (thread_ == 0) events_.end = at(call.end);
    fruitless_poll_.reset();
    if (node.kind == Kind::device_call) end_driver_call(node.label, call);
    if (node.kind != Kind::mpi_call) return;
    if (is_mpi_init(node.label)) started_at_ = at(call.end);
    if (node.label == format::mpi_call::finalize) finalised_at_ = at(call.begin);
    if (events_.calls.empty()) return;
    events_.calls.back().end = at(call.end);
    events_.calls.back().is_whole = events_.calls.back().is_whole && call.cut == model::Cut::none;
    if (has_news_) return;
    if (format::starts_with(node.label, "MPI_Test") || node.label == "MPI_Improbe" ||
        node.label == "MPI_Iprobe")
      fruitless_poll_ = call.node;
  }

  void mpi(const model::MpiEvent& event, model::Nanoseconds /*at*/) override {
    if (events_.calls.empty()) return;
    has_news_ = true;
    const std::uint32_t call = next_index(events_.calls) - 1;
    const std::uint32_t ended_in = event.request == 0 ? call : none;
    const SyncEvents::Message message{
        event.communicator, event.peer, event.tag, event.number,
        event.bytes,        call,       ended_in,  event.kind == Record::probe};
    if (event.kind == Record::send) {
      if (event.request != 0) requests_[event.request] = {Record::send, next_index(events_.sends)};
      events_.sends.push_back(message);

    } else if (event.kind == Record::collective) {
      if (event.request != 0)
        requests_[event.request] = {Record::collective, next_index(events_.collectives)};
      events_.collectives.push_back({event.communicator, event.number, event.collective,
                                     event.bytes > 0, event.peer, call, ended_in});
    } else if (event.kind == Record::post) {
      requests_[event.request] = {Record::post, call};
    } else if (event.kind == Record::complete) {
      completions_.emplace_back(event.request, call);
    } else {
      events_.receives.push_back(message);
      events_.receives.back().ended_in = call;
      receive_requests_.push_back(event.request);
    }
  }

  void work(const model::Work& work) override { works_.push_back(work); }

  void finish() {
    if (is_to_the_end()) events_.end = std::max(events_.end, at(duration()));
    events_.begin = started_at_.value_or(events_.begin);
    events_.end = std::max(events_.begin, finalised_at_.value_or(events_.end));
    finish_requests();
    finish_works();
  }

 private:
  struct Launch {
    std::uint32_t thread;
    Time at;
  };
  struct DriverWait {
    std::uint32_t thread;
    Time begin;
    Time end;
    std::uint64_t copy;  ///< its correlation, if it waited for that alone
  };

  [[nodiscard]] Time at(model::Nanoseconds moment) const { return start_ + moment.count(); }
  [[nodiscard]] model::Nanoseconds duration() const {
    return std::chrono::round<model::Nanoseconds>(std::min(process_.duration, Seconds(1e9)));
  }
  [[nodiscard]] bool is_from_the_start() const {
    return process_.trace->extent.from == process_.trace->process_started_at &&
           process_.trace->extent.is_ring == 0;
  }
  [[nodiscard]] bool is_to_the_end() const { return process_.trace->extent.until == format::never; }

  // A program that works between its polls is not waiting. One that has spun for a while may still
  // have been interrupted.
  [[nodiscard]] bool follows_closely(Time poll) const {
    constexpr Time brief_ns = 20'000;
    const SyncEvents::Call& polls = events_.calls.back();
    return poll - polls.end <= std::max(brief_ns, polls.end - polls.begin);
  }

  void end_driver_call(std::string_view name, const model::Call& call) {
    if (call.value != 0) launches_[call.value] = {thread_, at(call.begin)};
    const bool is_copy = name.find("Memcpy") != std::string_view::npos && call.value != 0;
    if (is_copy || name.find("Synchronize") != std::string_view::npos)
      driver_waits_.push_back({thread_, at(call.begin), at(call.end), is_copy ? call.value : 0});
  }

  // Threads are read one after another, so a request may have ended before it was seen to begin.
  void finish_requests() {
    for (const auto& [request, call] : completions_) {
      const auto found = requests_.find(request);
      if (found == requests_.end()) continue;
      const auto [kind, index] = found->second;
      if (kind == Record::send) events_.sends[index].ended_in = call;
      if (kind == Record::collective) events_.collectives[index].ended_in = call;
    }
    // Calls are posted in the order of their times, or within one tick in that of the trace. Within
    // one call the order is that of their requests.
    std::vector<std::tuple<Time, std::uint32_t, std::uint64_t, std::size_t>> postings;
    for (std::size_t index = 0; index < events_.receives.size(); ++index) {
      std::uint32_t& call = events_.receives[index].begun_in;
      if (const std::uint64_t request = receive_requests_[index]; request != 0) {
        const auto found = requests_.find(request);
        call = found != requests_.end() && found->second.first == Record::post
                   ? found->second.second
                   : none;
      }
      postings.emplace_back(call != none ? events_.calls[call].begin : INT64_MIN, call,
                            receive_requests_[index], index);
    }
    std::sort(postings.begin(), postings.end());
    std::vector<std::uint64_t> posted(postings.size());
    for (std::size_t place = 0; place < postings.size(); ++place)
      posted[std::get<3>(postings[place])] = place;
    number_messages(events_.receives, posted);

    posted.clear();
    for (const SyncEvents::Message& send : events_.sends) posted.push_back(send.number);
    number_messages(events_.sends, posted);
  }

  void finish_works() {
    std::stable_sort(works_.begin(), works_.end(),
                     [](const auto& a, const auto& b) { return a.end < b.end; });
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> latest_in_stream;
    std::unordered_map<std::uint64_t, std::uint32_t> by_correlation;
    for (const model::Work& work : works_) {
      const auto launch = launches_.find(work.correlation);
      const Launch from = launch != launches_.end() ? launch->second : Launch{0, at(work.begin)};
      std::uint32_t& latest =
          latest_in_stream.try_emplace({work.device, work.stream}, none).first->second;
      const bool was_held_up = latest != none && events_.works[latest].end > from.at;
      events_.works.push_back({std::min(from.at, at(work.end)), at(work.end), from.thread,
                               was_held_up ? latest : none, path_id_of(entry_, work.node)});
      by_correlation[work.correlation] = latest = next_index(events_.works) - 1;
    }

    for (const DriverWait& wait : driver_waits_) {
      const auto after = std::partition_point(events_.works.begin(), events_.works.end(),
                                              [&](const SyncEvents::Work& work) {
                                                return work.end <= wait.end + device_clock_slack_ns;
                                              });
      const auto ended_in_time = static_cast<std::uint32_t>(after - events_.works.begin());
      const auto own = by_correlation.find(wait.copy);
      const std::uint32_t index = wait.copy == 0                ? ended_in_time - 1
                                  : own != by_correlation.end() ? own->second
                                                                : none;
      if (index >= ended_in_time) continue;
      const SyncEvents::Work& work = events_.works[index];
      if (work.end > wait.begin && work.launched_at <= wait.begin)
        events_.gpu_waits.push_back({wait.thread, wait.begin, std::min(work.end, wait.end), index});
    }
  }

  const model::Process& process_;
  const Process& entry_;
  Time start_;
  SyncEvents& events_;
  std::vector<std::uint32_t> thread_numbers_;
  std::uint32_t thread_ = 0;
  std::optional<Time> started_at_;
  std::optional<Time> finalised_at_;
  std::optional<model::NodeIndex> fruitless_poll_;  ///< if that was the latest thing to happen
  bool has_news_ = false;

  std::unordered_map<std::uint64_t, std::pair<Record, std::uint32_t>> requests_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> completions_;
  std::vector<std::uint64_t> receive_requests_;
  std::unordered_map<std::uint64_t, Launch> launches_;
  std::vector<DriverWait> driver_waits_;
  std::vector<model::Work> works_;
};

}  // namespace

PathId path_id_of(const Process& entry, model::NodeIndex node) {
  const auto index = static_cast<std::size_t>(node);
  return index < entry.paths.size() && entry.paths[index]
             ? static_cast<PathId>(*entry.paths[index]) + 1
             : 0;
}

SyncEvents read_sync_events(const model::Process& process, const Process& entry, Time start) {
  SyncEvents events;
  if (!process.trace) return events;
  Reader reader(process, entry, start, events);
  events.damage = model::read_trace(process, reader);
  reader.finish();
  return events;
}

}  // namespace quern::analysis::waits
