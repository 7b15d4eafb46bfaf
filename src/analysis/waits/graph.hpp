// SPDX-License-Identifier: Apache-2.0
// The events of one member's processes, joined to everyone else's: messages are matched,
// collectives gathered, and all times put on one clock.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/waits/clocks.hpp"
#include "analysis/waits/process_group.hpp"
#include "analysis/waits/process_list.hpp"
#include "analysis/waits/sync_events.hpp"
#include "analysis/waits/waits.hpp"
#include "model/run.hpp"

namespace quern::analysis::waits {

/// A thread of a process, at some moment.
struct Point {
  ProcessId process;
  std::uint32_t thread;
  Time at;
};

/// A call could not end, or may not have, before something happened elsewhere.
struct Dependency {
  ProcessId process;
  std::uint32_t call;
  WaitKind kind;
  bool is_binding;  ///< false if the call may as well not have needed it
  Point cause;
  Time in_step_at;             ///< when the cause's process had passed this meeting too
  std::uint64_t communicator;  ///< of a collective
};

/// A call that did wait, and for what in the end.
struct WaitState {
  std::uint32_t thread;
  PathId path;
  WaitKind kind;
  Time begin;
  Point cause;  ///< its moment is the end of the wait

  /// When the two had last been in step, as each of them saw it.
  Time own_since;
  Time cause_since;

  [[nodiscard]] Time length() const { return cause.at - begin; }
};

/// A thread's part in a message or a collective, whether or not anybody waited: see replay.hpp.
struct SyncPoint {
  std::uint64_t object;
  Point end;
  std::optional<Time> begin;  ///< of an acquire; a release takes no time
};

class Graph {
 public:
  /// All members make theirs together. The summary needs Detail::nodes. Only a group of one can ask
  /// for `sync_points`.
  Graph(const model::Run& run, const Summary& summary, ProcessGroup& group,
        std::vector<SyncPoint>* sync_points = nullptr);

  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] const ProcessList& processes() const { return processes_; }
  [[nodiscard]] ProcessGroup& group() const { return group_; }
  [[nodiscard]] std::size_t owner_of(ProcessId process) const {
    return process * group_.size() / processes_.size();
  }
  [[nodiscard]] const std::vector<ProcessId>& own_processes() const { return own_; }

  /// These are for own processes. Wait states are by thread, and then in order.
  [[nodiscard]] const SyncEvents& events(ProcessId process) const {
    return events_by_process_[process];
  }
  [[nodiscard]] const std::vector<WaitState>& wait_states(ProcessId process) const {
    return wait_states_[process];
  }
  [[nodiscard]] model::Process read(ProcessId process) const;

  [[nodiscard]] const std::vector<ClockFit>& fits() const { return fits_; }
  [[nodiscard]] Time start_of(ProcessId process) const;  ///< by its own calendar
  [[nodiscard]] Time earliest_start() const;             ///< of any process, on the common clock
  [[nodiscard]] const MessageCounts& own_counts() const { return counts_; }

 private:
  struct Attendance;

  std::vector<Dependency> match_messages(std::vector<Precedence>& precedences);
  std::vector<Attendance> gather_collectives(std::vector<Precedence>& precedences) const;
  void align(std::vector<Precedence> precedences);
  std::vector<Dependency> resolve_collectives(std::vector<Attendance> attendances) const;
  void find_wait_states(std::vector<Dependency> dependencies);
  [[nodiscard]] std::vector<SyncPoint> list_sync_points(
      const std::vector<Dependency>& messages, const std::vector<Attendance>& attendances) const;

  const model::Run& run_;
  const Summary& summary_;
  ProcessGroup& group_;
  ProcessList processes_;
  model::Nanoseconds origin_;
  std::vector<ProcessId> own_;
  std::vector<SyncEvents> events_by_process_;  ///< by process
  std::vector<std::vector<WaitState>> wait_states_;
  std::vector<ClockFit> fits_;
  MessageCounts counts_;
};

}  // namespace quern::analysis::waits
