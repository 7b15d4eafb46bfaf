// SPDX-License-Identifier: Apache-2.0
// The chain of work that set a job's length. It is followed back from the last rank to end:
// wherever a thread had waited, the path goes on in the rank or the GPU that it waited for.
#pragma once

#include <vector>

#include "analysis/waits/graph.hpp"

namespace quern::analysis::waits {

struct OnPath {
  ProcessId process;
  PathId path;
  bool on_gpu;
  Time time;
};

struct CriticalPath {
  std::vector<OnPath> parts;
  std::vector<Waits::Leg> legs;
};

/// All members call this together. Each gets what is in its own processes.
CriticalPath find_critical_path(const Graph& graph);

}  // namespace quern::analysis::waits
