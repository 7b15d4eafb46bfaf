// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/graph.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/timeline/timeline.hpp"
#include "analysis/waits/sorting.hpp"

namespace quern::analysis::waits {

using format::Collective;

/// One process's part in a collective.
struct Graph::Attendance {
  JobId job;
  std::uint64_t communicator;
  std::uint64_t number;
  Point entry;
  Time exit;
  std::uint32_t call;  ///< in which it ended, or `none`
  Collective which;
  bool has_bytes;
  bool is_root;

  [[nodiscard]] auto meeting() const { return std::tie(job, communicator, number); }

  /// Whether nobody can leave before all have come.
  [[nodiscard]] bool is_rendezvous() const {
    return which == Collective::barrier ||
           (has_bytes && (which == Collective::allreduce || which == Collective::allgather ||
                          which == Collective::alltoall));
  }
};

namespace {

bool is_whole(const SyncEvents& events, std::uint32_t call) {
  return call != none && events.calls[call].is_whole;
}

bool is_from_root(Collective which) {
  return which == Collective::broadcast || which == Collective::scatter ||
         which == Collective::scatterv;
}
bool is_to_root(Collective which) {
  return which == Collective::reduce || which == Collective::gather || which == Collective::gatherv;
}

/// A send, on its way to whoever has the receiver.
struct Dispatch {
  ProcessId to;
  Point sent;
  std::uint64_t communicator;
  std::int32_t tag;
  std::uint64_t number;
  std::uint64_t bytes;
  std::uint32_t ended_in;
  bool is_timed;

  [[nodiscard]] auto key() const { return std::tuple(to, sent.process, communicator, tag, number); }
};

/// When one thread last met each other process, by its own clock and theirs.
class Meetings {
 public:
  struct Meeting {
    Time own;
    Time theirs;
  };

  explicit Meetings(Time start) : start_(start) {}

  void note(const Dependency& dependency, Time own) {
    const Meeting meeting{own, dependency.in_step_at};
    if (dependency.kind == WaitKind::collective) {
      if (dependency.is_binding) in_communicator_[dependency.communicator] = meeting;
    } else {
      (dependency.kind == WaitKind::late_sender ? heard_from_
                                                : heard_by_)[dependency.cause.process] = meeting;
    }
  }

  /// The latest that the cause had behind it.
  [[nodiscard]] Meeting latest_before(const Dependency& dependency) const {
    Meeting latest{start_, start_};
    const auto consider = [&](const auto& meetings, auto key) {
      const auto found = meetings.find(key);
      if (found != meetings.end() && found->second.theirs >= latest.theirs &&
          found->second.theirs <= dependency.cause.at)
        latest = found->second;
    };
    consider(in_communicator_, std::uint64_t{0});
    consider(in_communicator_, dependency.communicator);
    consider(heard_from_, dependency.cause.process);
    consider(heard_by_, dependency.cause.process);
    return latest;
  }

 private:
  Time start_;
  std::map<std::uint64_t, Meeting> in_communicator_;
  std::map<ProcessId, Meeting> heard_from_;
  std::map<ProcessId, Meeting> heard_by_;
};

}  // namespace

Graph::Graph(const model::Run& run, const Summary& summary, ProcessGroup& group,
             std::vector<SyncPoint>* sync_points)
    : run_(run),
      summary_(summary),
      group_(group),
      processes_(summary),
      origin_(origin_of(summary)),
      events_by_process_(processes_.size()),
      wait_states_(processes_.size()) {
  for (ProcessId process = 0; process < processes_.size(); ++process) {
    if (owner_of(process) != group.member() || !summary.processes[process].traced) continue;
    own_.push_back(process);
    events_by_process_[process] =
        read_sync_events(read(process), summary.processes[process], start_of(process));
  }
  std::vector<Precedence> precedences;
  std::vector<Dependency> dependencies = match_messages(precedences);
  std::vector<Attendance> attendances = gather_collectives(precedences);
  align(std::move(precedences));
  for (Dependency& each : dependencies) {
    each.cause.at = fits_[each.cause.process](each.cause.at);
    each.in_step_at = fits_[each.cause.process](each.in_step_at);
  }
  if (sync_points != nullptr) *sync_points = list_sync_points(dependencies, attendances);
  for (const Dependency& each : resolve_collectives(std::move(attendances)))
    dependencies.push_back(each);
  find_wait_states(std::move(dependencies));
}

model::Process Graph::read(ProcessId process) const {
  return run_.read(summary_.processes[process].file, 0);
}

Time Graph::earliest_start() const {
  Time earliest = INT64_MAX;
  for (ProcessId process = 0; process < fits_.size(); ++process)
    earliest = std::min(earliest, fits_[process](start_of(process)));
  return earliest;
}

Time Graph::start_of(ProcessId process) const {
  return start_after(origin_, summary_.processes[process]).count();
}

std::vector<Dependency> Graph::match_messages(std::vector<Precedence>& precedences) {
  AllToAll<Dispatch> sends(group_);
  for (const ProcessId process : own_) {
    const SyncEvents& events = events_by_process_[process];
    for (const SyncEvents::Message& send : events.sends) {
      const SyncEvents::Call& call = events.calls[send.begun_in];
      const auto to = processes_.peer_of(process, send.peer);
      if (!to) ++counts_.unmatched;
      if (to)
        sends.send(owner_of(*to), {*to,
                                   {process, call.thread, call.begin},
                                   send.communicator,
                                   send.tag,
                                   send.number,
                                   send.bytes,
                                   send.ended_in,
                                   call.is_whole});
    }
  }
  std::vector<Dispatch> arrived = sends.receive();
  sort_by(arrived, [](const Dispatch& each) { return each.key(); });

  // MPIs buffer a message of this size, so its sender waits only if it asked to.
  constexpr std::uint64_t small_bytes = 4096;
  AllToAll<Dependency> dependencies(group_);
  for (const ProcessId process : own_) {
    const SyncEvents& events = events_by_process_[process];
    for (const SyncEvents::Message& receive : events.receives) {
      const std::tuple key(process, processes_.peer_of(process, receive.peer).value_or(none),
                           receive.communicator, receive.tag, receive.number);
      const auto send = std::partition_point(
          arrived.begin(), arrived.end(), [&](const Dispatch& each) { return each.key() < key; });
      const bool is_matched = send != arrived.end() && send->key() == key;
      if (!receive.is_probe) ++(is_matched ? counts_.matched : counts_.unmatched);
      if (!is_matched || !send->is_timed || !is_whole(events, receive.ended_in)) continue;

      const Time received_at = events.calls[receive.ended_in].end;
      precedences.push_back({send->sent.process, process, send->sent.at, received_at,
                             received_at - events.calls[receive.ended_in].begin});
      dependencies.send(group_.member(), {process, receive.ended_in, WaitKind::late_sender, true,
                                          send->sent, send->sent.at, 0});
      if (receive.is_probe || send->ended_in == none || !is_whole(events, receive.begun_in))
        continue;
      const SyncEvents::Call& post = events.calls[receive.begun_in];
      dependencies.send(owner_of(send->sent.process), {send->sent.process,
                                                       send->ended_in,
                                                       WaitKind::late_receiver,
                                                       send->bytes > small_bytes,
                                                       {process, post.thread, post.begin},
                                                       received_at,
                                                       0});
    }
  }
  counts_.unmatched += arrived.size() - std::min<std::size_t>(arrived.size(), counts_.matched);
  return dependencies.receive();
}

std::vector<Graph::Attendance> Graph::gather_collectives(
    std::vector<Precedence>& precedences) const {
  AllToAll<Attendance> exchange(group_);
  for (const ProcessId process : own_) {
    const SyncEvents& events = events_by_process_[process];
    for (const SyncEvents::Collective& each : events.collectives) {
      const SyncEvents::Call& call = events.calls[each.begun_in];
      if (!call.is_whole) continue;
      const bool has_ended = is_whole(events, each.ended_in);
      exchange.send((each.communicator + each.number) % group_.size(),
                    {processes_.job_of(process),
                     each.communicator,
                     each.number,
                     {process, call.thread, call.begin},
                     has_ended ? events.calls[each.ended_in].end : 0,
                     has_ended ? each.ended_in : none,
                     each.which,
                     each.has_bytes,
                     processes_.peer_of(process, each.root) == process});
    }
  }
  std::vector<Attendance> attendances = exchange.receive();
  sort_by(attendances, [](const Attendance& each) {
    return std::tuple_cat(each.meeting(), std::tie(each.entry.process));
  });
  const auto precede = [&](const Attendance& from, const Attendance& to) {
    if (to.call != none)
      precedences.push_back(
          {from.entry.process, to.entry.process, from.entry.at, to.exit, to.exit - to.entry.at});
  };
  for_each_group(
      attendances, [](const Attendance& each) { return each.meeting(); },
      [&](auto begin, auto end) {
        const auto root =
            std::find_if(begin, end, [](const Attendance& each) { return each.is_root; });
        for (auto each = begin; each != end; ++each) {
          if (each->is_rendezvous()) {
            precede(*begin, *each);
            precede(*each, *begin);
          } else if (root != end && each->has_bytes && each->which == Collective::broadcast) {
            precede(*root, *each);
          } else if (root != end && each->has_bytes && is_to_root(each->which)) {
            precede(*each, *root);
          }
        }
      });
  return attendances;
}

void Graph::align(std::vector<Precedence> precedences) {
  keep_tightest(precedences);
  AllToAll<Precedence> gathered(group_);
  for (const Precedence& each : precedences) gathered.send(0, each);
  precedences = gathered.receive();
  AllToAll<ClockFit> fits(group_);
  if (group_.member() == 0) {
    std::map<std::string_view, std::uint32_t> numbers;
    std::vector<std::uint32_t> hosts;
    hosts.reserve(summary_.processes.size());
    for (const Process& process : summary_.processes)
      hosts.push_back(numbers.try_emplace(process.host, numbers.size()).first->second);
    for (const ClockFit& fit : fit_clocks(std::move(precedences), hosts)) fits.send_to_all(fit);
  }
  fits_ = fits.receive();

  for (const ProcessId process : own_) {
    SyncEvents& events = events_by_process_[process];
    const auto set = [fit = fits_[process]](Time& first, Time& second) {
      std::tie(first, second) = std::pair(fit(first), fit(second));
    };
    set(events.begin, events.end);
    for (SyncEvents::Call& call : events.calls) set(call.begin, call.end);
    for (SyncEvents::Work& work : events.works) set(work.launched_at, work.end);
    for (SyncEvents::GpuWait& wait : events.gpu_waits) set(wait.begin, wait.until);
  }
}

std::vector<Dependency> Graph::resolve_collectives(std::vector<Attendance> attendances) const {
  for (Attendance& each : attendances) {
    each.entry.at = fits_[each.entry.process](each.entry.at);
    each.exit = fits_[each.entry.process](each.exit);
  }
  sort_by(attendances, [](const Attendance& each) {
    return std::tuple_cat(each.meeting(), std::tie(each.entry.at));
  });
  AllToAll<Dependency> exchange(group_);
  const auto resolve = [&](auto begin, auto end) {
    const auto root = std::find_if(begin, end, [](const Attendance& each) { return each.is_root; });
    for (auto each = begin; each != end; ++each) {
      if (each->call == none || (is_to_root(each->which) && each != root)) continue;
      // The last to come before it left. In a scan or among neighbours, others may come later.
      const auto later = std::partition_point(
          each + 1, end, [&](const Attendance& other) { return other.entry.at <= each->exit; });
      const auto cause = is_from_root(each->which) ? root : later - 1;
      if (cause == end) continue;
      exchange.send(owner_of(each->entry.process),
                    {each->entry.process, each->call, WaitKind::collective, each->is_rendezvous(),
                     cause->entry, cause->entry.at, each->communicator});
    }
  };
  for_each_group(
      attendances, [](const Attendance& each) { return each.meeting(); }, resolve);
  return exchange.receive();
}

std::vector<SyncPoint> Graph::list_sync_points(const std::vector<Dependency>& messages,
                                               const std::vector<Attendance>& attendances) const {
  std::vector<SyncPoint> sync_points;
  std::uint64_t object = 0;
  const auto acquire = [&](ProcessId process, const SyncEvents::Call& call) {
    sync_points.push_back({object, {process, call.thread, call.end}, call.begin});
  };
  for (const Dependency& each : messages) {
    const SyncEvents::Call& call = events_by_process_[each.process].calls[each.call];
    if (!call.is_whole || (!each.is_binding && each.cause.at <= call.begin)) continue;
    sync_points.push_back({++object, each.cause, std::nullopt});
    acquire(each.process, call);
  }
  const auto add_meeting = [&](auto begin, auto end) {
    ++object;
    for (auto each = begin; each != end; ++each) {
      const ProcessId process = each->entry.process;
      if (each->is_root || !is_from_root(each->which))
        sync_points.push_back(
            {object, {process, each->entry.thread, fits_[process](each->entry.at)}, std::nullopt});
      if (each->call != none && (each->is_root || !is_to_root(each->which)))
        acquire(process, events_by_process_[process].calls[each->call]);
    }
  };
  for_each_group(
      attendances, [](const Attendance& each) { return each.meeting(); }, add_meeting);
  return sync_points;
}

void Graph::find_wait_states(std::vector<Dependency> dependencies) {
  sort_by(dependencies, [](const Dependency& each) {
    return std::tie(each.process, each.call, each.cause.at, each.kind, each.cause.process,
                    each.in_step_at);
  });
  std::optional<std::pair<ProcessId, std::uint32_t>> strand;
  Meetings meetings(0);
  for_each_group(
      dependencies, [](const Dependency& each) { return std::pair(each.process, each.call); },
      [&](auto begin, auto end) {
        const SyncEvents& events = events_by_process_[begin->process];
        const SyncEvents::Call& call = events.calls[begin->call];
        if (strand != std::pair(begin->process, call.thread)) meetings = Meetings(events.begin);
        strand = {begin->process, call.thread};

        const Dependency* last = nullptr;
        for (auto each = begin; each != end && call.is_whole; ++each) {
          if (each->kind == WaitKind::late_sender && each->cause.at > call.end)
            ++counts_.out_of_order;
          const bool is_within = each->cause.at > call.begin && each->cause.at <= call.end;
          const bool is_own =
              each->cause.process == each->process && each->cause.thread == call.thread;
          if (is_within && !is_own && (last == nullptr || each->is_binding || !last->is_binding))
            last = &*each;
        }
        if (last != nullptr) {
          const auto [own, theirs] = meetings.latest_before(*last);
          wait_states_[last->process].push_back({call.thread, call.path, last->kind, call.begin,
                                                 last->cause, std::min(own, call.begin),
                                                 std::min(theirs, last->cause.at)});
        }
        for (auto each = begin; each != end; ++each) meetings.note(*each, call.end);
      });
  for (std::vector<WaitState>& states : wait_states_)
    sort_by(states, [](const WaitState& wait) { return wait.thread; });
}

}  // namespace quern::analysis::waits
