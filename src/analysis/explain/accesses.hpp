// SPDX-License-Identifier: Apache-2.0
// Says how each access to memory along a route moves from one trip to the next.
#pragma once

#include <vector>

#include "analysis/explain/emulator.hpp"
#include "analysis/explain/explanation.hpp"

namespace quern::analysis::explain {

struct Access {
  const Instruction* instruction = nullptr;
  bool moves = false;
  Pattern pattern = Pattern::unknown;
  std::uint64_t stride_bytes = 0;  ///< if it is strided; zero if the loop keeps that in memory
  double used = 1;                 ///< the part of each stride that the route accesses
  Number address;                  ///< the next one
  std::uint64_t step_bytes = 0;    ///< of a whole trip, which may have been unrolled
};

/// Those that may be of a View, in the route's order.
std::vector<Access> accesses_of(const Route& route, const Trips& trips);

/// How many more trips the loop makes, if a comparison says so.
std::optional<std::uint64_t> trips_left(const Trips& trips);

}  // namespace quern::analysis::explain
