// SPDX-License-Identifier: Apache-2.0
// Adds up where one process was during given stretches of time, in one more pass over its trace.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "analysis/waits/graph.hpp"

namespace quern::analysis::waits {

struct Stretch {
  std::uint32_t thread;
  Time from;
  Time until;
  std::uint32_t account;
};

struct Spent {
  enum class How : std::uint8_t { on_host, on_gpu, waiting };

  std::uint32_t account;
  PathId path;
  How how;
  Time time;
};

/// In the order of accounts. A thread that waits for a GPU is where the GPU is.
std::vector<Spent> sweep(const Graph& graph, ProcessId process,
                         const std::vector<Stretch>& stretches);

/// Goes back from a piece of work through those that it was queued behind, while `visit(work, from,
/// until)` returns true. Returns the last one visited.
template <typename Visit>
const SyncEvents::Work& follow_queue(const SyncEvents& events, const SyncEvents::GpuWait& wait,
                                     Visit visit) {
  Time until = wait.until;
  for (const SyncEvents::Work* work = &events.works[wait.work];;
       work = &events.works[work->queued_behind]) {
    const Time from = std::min(
        work->queued_behind != none ? events.works[work->queued_behind].end : work->launched_at,
        until);
    if (!visit(*work, from, until) || work->queued_behind == none) return *work;
    until = from;
  }
}

}  // namespace quern::analysis::waits
