// SPDX-License-Identifier: Apache-2.0
// What ties one process to others and to its GPUs, picked out of its trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "format/mpi.hpp"

namespace quern::analysis::waits {

/// Nanoseconds since the run began. At first each process has them by its own calendar.
using Time = std::int64_t;

/// A path of the summary's tree, counted from 1. Zero is outside them all.
using PathId = std::uint32_t;

/// In place of an index.
inline constexpr std::uint32_t none = UINT32_MAX;

/// The host's clock and a device's agree only so well.
inline constexpr Time device_clock_slack_ns = 5000;

PathId path_id_of(const Process& entry, model::NodeIndex node);

struct SyncEvents {
  /// An MPI call, or a run of polls.
  struct Call {
    Time begin;
    Time end;
    std::uint32_t thread;
    PathId path;
    bool is_whole;  ///< or else one of its times is not its own
  };

  /// Calls are named by their place in `calls`.
  struct Message {
    std::uint64_t communicator;
    std::int32_t peer;
    std::int32_t tag;
    std::uint64_t number;  ///< the same at both ends
    std::uint64_t bytes;
    std::uint32_t begun_in;
    std::uint32_t ended_in;  ///< either may be `none`
    bool is_probe;
  };

  struct Collective {
    std::uint64_t communicator;
    std::uint64_t number;
    format::Collective which;
    bool has_bytes;
    std::int32_t root;
    std::uint32_t begun_in;
    std::uint32_t ended_in;
  };

  struct Work {
    Time launched_at;
    Time end;
    std::uint32_t launcher;       ///< a thread
    std::uint32_t queued_behind;  ///< other work, if that held it up
    PathId path;
  };

  /// A thread waited for a piece of work.
  struct GpuWait {
    std::uint32_t thread;
    Time begin;
    Time until;
    std::uint32_t work;
  };

  /// Of the main thread's trace, without MPI's start and end.
  Time begin = 0;
  Time end = 0;
  bool has_events = false;

  std::vector<Call> calls;  ///< each thread's in order
  std::vector<Message> sends;
  std::vector<Message> receives;  ///< both in the trace's order
  std::vector<Collective> collectives;
  std::vector<Work> works;
  std::vector<GpuWait> gpu_waits;
  std::optional<std::string> damage;
};

/// `start` is when the process began.
SyncEvents read_sync_events(const model::Process& process, const Process& entry, Time start);

}  // namespace quern::analysis::waits
