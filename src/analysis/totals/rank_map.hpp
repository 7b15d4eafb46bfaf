// SPDX-License-Identifier: Apache-2.0
// The costliest kernels and MPI calls, rank by rank. A summary keeps only their spread.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/summary.hpp"
#include "model/run.hpp"

namespace quern::analysis {

struct RankRow {
  Kind kind;
  std::string_view name;
  /// In the order of JobSummary::ranks. On the device, if that is traced.
  std::vector<Seconds> times;
};

/// Reads the run again, unless it has only one rank. The summary needs Detail::nodes.
std::vector<RankRow> map_ranks(const model::Run& run, const Summary& summary);

}  // namespace quern::analysis
