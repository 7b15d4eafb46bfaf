// SPDX-License-Identifier: Apache-2.0
// Measures how fast this host moves memory for a job that has just ended on it.
#pragma once

#include <vector>

#include "model/run.hpp"

namespace quern::session {

/// With as many threads as the job had here, on its CPUs, and in no more memory than its Views had.
/// Nothing unless the run has observations from this host, and those CPUs are to be had.
std::vector<model::Bandwidth> measure_bandwidths(const model::Run& run);

}  // namespace quern::session
