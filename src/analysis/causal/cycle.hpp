// SPDX-License-Identifier: Apache-2.0
// A program's steps may differ: it may rebuild a list in every twentieth. A cycle is as many steps
// as hold each kind of costly work, and an experiment that is shorter misjudges them all.
#pragma once

#include <cstdint>
#include <vector>

namespace quern::analysis {

/// How often a kernel or a region comes round, and what it costs.
struct Rhythm {
  std::uint64_t gap = 0;  ///< the most steps from one that has it to the next; zero if only one has
  double share = 0;       ///< of a process's time
};

/// In steps, and at least one.
std::uint64_t cycle_of(std::vector<Rhythm> rhythms);

}  // namespace quern::analysis
