// SPDX-License-Identifier: Apache-2.0
// Charges waiting to the code that caused it.
//
// When one rank waits for another, both have come from the moment when they were last in step. The
// wait is shared among whatever the late one spent longer in since then. Where that is a wait of
// its own, the share goes on to the causes of that wait.
#pragma once

#include <vector>

#include "analysis/waits/graph.hpp"

namespace quern::analysis::waits {

struct Blame {
  ProcessId process;
  PathId path;
  Time waiting;
  Time delay;
};

/// All members call this together. Each gets the blame that falls on its own processes.
std::vector<Blame> assign_blame(const Graph& graph);

}  // namespace quern::analysis::waits
