// SPDX-License-Identifier: Apache-2.0
#include "analysis/live.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "analysis/stable_order.hpp"
#include "analysis/totals/breakdown.hpp"
#include "host/host.hpp"

namespace quern::analysis {
namespace {

using State = Live::State;

// Ten times the usual pause between snapshots.
constexpr Seconds longest_silence{30};

State state_of(const model::Process& process) {
  if (process.exited) return State::ended;
  if (process.running) return State::running;
  // A snapshot of a live process names its host copy, if it has one.
  const bool is_heard = process.snapshot && !process.has_known_end &&
                        process.value_of(format::key::host_copy) != "" &&
                        process.written_ago < longest_silence + process.snapshot_pause;
  return is_heard ? State::running : State::lost;
}

// The moment that the profile describes. A snapshot has no note of it, so its file's date serves.
Seconds moment_of(const model::Process& process) {
  if (!process.snapshot || state_of(process) != State::running) return process.duration;
  const Seconds age = std::chrono::system_clock::now().time_since_epoch() - process.started_unix;
  return std::max(age - process.written_ago, process.last_event);
}

bool is_counted(Kind kind) {
  return model::is_kernel(kind) || kind == Kind::copy || kind == Kind::fence ||
         kind == Kind::mpi_call;
}

// With no process running, a script may start another yet. If its launcher was killed, only its own
// host can tell; elsewhere a process that was lost is the best sign.
bool has_ended(const model::Manifest& manifest, const std::vector<Live::Place>& places) {
  if (manifest.executions.empty()) return false;
  const model::Execution& last = manifest.executions.back();
  if (last.wall) return true;
  if (manifest.ranks.empty() && last.pid > 0 && manifest.host == host::host_name())
    return kill(last.pid, 0) != 0 && errno == ESRCH;
  return std::any_of(places.begin(), places.end(),
                     [](const Live::Place& place) { return place.state == State::lost; });
}

void add_memory(Live& live, const model::Process& process, Labels& labels) {
  for (const model::Space& space : process.spaces) {
    Live::Memory& memory = live.memory[labels.keep(space.name)];
    memory.live_bytes += space.live_bytes;
    memory.peak_bytes += space.peak_bytes;
    if (space.live_bytes > memory.largest_bytes)
      std::tie(memory.largest_bytes, memory.largest_rank) =
          std::pair(space.live_bytes, process.rank.value_or(0));
  }
}

}  // namespace

void Live::Rate::add(const Rate& other, double factor) {
  calls += factor * other.calls;
  bytes += factor * other.bytes;
  busy += factor * other.busy;
}

std::map<Live::Call, Live::Rate> Watcher::totals_of(const model::Process& process, Seconds lag) {
  std::map<Live::Call, Live::Rate> totals;
  std::vector<Live::Rate*> owners;  // by node: the outermost counted call at or above it
  owners.reserve(process.nodes.size());
  for (const model::Node& node : process.nodes) {
    Live::Rate* owner = node.parent ? owners[static_cast<std::size_t>(*node.parent)] : nullptr;
    if (owner == nullptr && is_counted(node.kind)) {
      owner = &totals[{node.kind, subjects_.of(node).name}];
      const Seconds time = node.total + (node.open_for ? *node.open_for + lag : Seconds{});
      const bool is_timed_on_device = node.traced && model::is_kernel(node.kind);
      owner->add({static_cast<double>(node.calls), static_cast<double>(node.bytes),
                  is_timed_on_device ? 0 : time.count()});
    } else if (owner != nullptr && node.kind == Kind::device_kernel && node.device_work) {
      owner->busy += node.device_work->charged.count();
    }
    owners.push_back(owner);
  }
  return totals;
}

const Watcher::Past& Watcher::catch_up(const model::Process& process, Seconds now) {
  Past& past = pasts_[process.file];
  const double seconds = (now - past.at).count();
  // The same snapshot again.
  if (seconds < 0.01) return past;
  auto totals = totals_of(process, now - process.duration);
  past.rates.clear();
  for (const auto& [call, total] : totals) {
    Live::Rate change = total;
    change.add(past.totals[call], -1);
    if (change.calls > 0 || change.busy > 1e-9) past.rates[call].add(change, 1 / seconds);
  }
  for (const model::Space& space : process.spaces) {
    auto& [bytes, growth] = past.bytes_and_growth[labels_.keep(space.name)];
    growth = (static_cast<double>(space.live_bytes) - bytes) / seconds;
    bytes = static_cast<double>(space.live_bytes);
  }
  past.totals = std::move(totals);
  past.at = now;
  return past;
}

// One for the main thread, and one for each other thread that is inside a call.
std::vector<std::pair<std::vector<Live::Call>, Seconds>> Watcher::places_of(
    const model::Process& process, Seconds now) {
  std::map<std::size_t, std::pair<std::vector<Live::Call>, Seconds>> by_thread;
  std::vector<std::size_t> threads;  // by node
  std::size_t main_thread = 0;
  for (const model::Node& node : process.nodes) {
    threads.push_back(node.parent ? threads[static_cast<std::size_t>(*node.parent)]
                                  : threads.size());
    if (node.main_thread) main_thread = threads.back();
    if (!node.parent || !node.open_for || process.exited) continue;
    auto& [calls, time] = by_thread[threads.back()];
    calls.push_back({node.kind, or_unnamed(subjects_.of(node).name)});
    time = std::max(*node.open_for + now - process.duration, Seconds{});
  }
  by_thread.try_emplace(main_thread, std::vector<Live::Call>{}, now - process.last_event);
  std::vector<std::pair<std::vector<Live::Call>, Seconds>> places;
  places.reserve(by_thread.size());
  for (auto& [thread, place] : by_thread) places.push_back(std::move(place));
  return places;
}

Live Watcher::look(const model::Run& run) {
  Live live;
  live.quiet = Seconds::max();
  std::map<std::pair<State, std::vector<Live::Call>>, Live::Place> places;
  std::map<Live::Call, Live::Rate> rates;
  const auto add = [&](const model::Process& process) {
    if (run.manifest && process.execution < run.manifest->executions.size()) return;
    const State state = state_of(process);
    const Seconds now = moment_of(process);
    const std::int32_t rank = process.rank.value_or(0);
    if (live.processes++ == 0) {
      for (const std::string_view word : process.command)
        live.command.push_back(labels_.keep(word));
    }
    live.wall = std::max(live.wall, now);
    for (const auto& [inside, time] : places_of(process, now)) {
      Live::Place& place =
          places.try_emplace({state, inside}, Live::Place{state, inside, {}, time, time})
              .first->second;
      if (place.ranks.empty() || place.ranks.back() != rank) place.ranks.push_back(rank);
      place.shortest = std::min(place.shortest, time);
      place.longest = std::max(place.longest, time);
    }
    if (state != State::running) return;

    ++live.running;
    live.has_snapshots = live.has_snapshots || process.snapshot;
    live.quiet = std::min(live.quiet, now - process.last_event);
    const Past& past = catch_up(process, now);
    for (const auto& [call, rate] : past.rates) rates[call].add(rate);
    add_memory(live, process, labels_);
    for (const auto& [space, figures] : past.bytes_and_growth)
      live.memory[space].growth += figures.second;
  };
  if (!run.profiles.empty()) model::for_each_process(run, add);

  if (run.manifest) {
    live.command.clear();
    for (const std::string& word : run.manifest->command)
      live.command.push_back(labels_.keep(word));
  }
  for (auto& [key, place] : places) live.places.push_back(std::move(place));
  live.is_over =
      live.running == 0 && (run.pack || !run.manifest || has_ended(*run.manifest, live.places));
  if (live.running == 0) live.quiet = {};
  sort_stably(live.places, [](const Live::Place& a, const Live::Place& b) {
    return std::pair(a.state != State::ended, a.longest) >
           std::pair(b.state != State::ended, b.longest);
  });
  live.rates.assign(rates.begin(), rates.end());
  sort_stably(live.rates,
              [](const auto& a, const auto& b) { return a.second.busy > b.second.busy; });
  return live;
}

}  // namespace quern::analysis
