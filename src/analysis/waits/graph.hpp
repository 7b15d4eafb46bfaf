// SPDX-License-Identifier: Apache-2.0
// The trails of one member's processes, joined to everyone else's: messages are matched,
// collectives gathered, and all times put on one clock.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/waits/clocks.hpp"
#include "analysis/waits/roster.hpp"
#include "analysis/waits/team.hpp"
#include "analysis/waits/trail.hpp"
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
struct Hold {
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
struct Bond {
  std::uint64_t object;
  Point end;
  std::optional<Time> begin;  ///< of an acquire; a release takes no time
};

class Graph {
 public:
  /// All members make theirs together. The summary needs Detail::nodes. Only a team of one can ask
  /// for `bonds`.
  Graph(const model::Run& run, const Summary& summary, Team& team,
        std::vector<Bond>* bonds = nullptr);

  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] Team& team() const { return team_; }
  [[nodiscard]] std::size_t owner_of(ProcessId process) const {
    return process * team_.size() / roster_.size();
  }
  [[nodiscard]] const std::vector<ProcessId>& own_processes() const { return own_; }

  /// These are for own processes. Holds are by thread, and then in order.
  [[nodiscard]] const Trail& trail(ProcessId process) const { return trails_[process]; }
  [[nodiscard]] const std::vector<Hold>& holds(ProcessId process) const { return holds_[process]; }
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
  void find_holds(std::vector<Dependency> dependencies);
  [[nodiscard]] std::vector<Bond> list_bonds(const std::vector<Dependency>& messages,
                                             const std::vector<Attendance>& attendances) const;

  const model::Run& run_;
  const Summary& summary_;
  Team& team_;
  Roster roster_;
  model::Nanoseconds origin_;
  std::vector<ProcessId> own_;
  std::vector<Trail> trails_;  ///< by process
  std::vector<std::vector<Hold>> holds_;
  std::vector<ClockFit> fits_;
  MessageCounts counts_;
};

}  // namespace quern::analysis::waits
