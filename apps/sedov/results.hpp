// SPDX-License-Identifier: Apache-2.0
// The closing figures, under the names that LULESH gives them.
#pragma once

#include "schedule.hpp"
#include "state.hpp"

namespace sedov {

/// Collective; rank 0 prints. `seconds` is this rank's time for the steps.
void print_results(const State& state, const Options& options, const Schedule& schedule,
                   double seconds, const World& world);

}  // namespace sedov
