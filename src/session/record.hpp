// SPDX-License-Identifier: Apache-2.0
// Records a command from start to end: launches it, stores the names of its samples, and prints the
// first screen. Both functions throw only before the command starts, and return how it ended.
#pragma once

#include <chrono>

#include "analysis/causal/planner.hpp"
#include "launch/launch.hpp"

namespace quern::session {

/// As one of a job's ranks, if a job's launcher started this process.
launch::Fate record(launch::Request request, bool quiet);

/// Executes the command under virtual speed-ups, for as long as the answer needs.
launch::Fate experiment(launch::Request request, const analysis::Wishes& wishes,
                        std::chrono::nanoseconds budget, bool quiet);

}  // namespace quern::session
