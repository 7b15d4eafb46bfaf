// SPDX-License-Identifier: Apache-2.0
// How much longer a call takes on one side than on the other, on a machine that will not hold
// still. docs/reference/regressions.md has the method, and benchmarks/gate.py measures its errors.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/diff/series.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {

/// What a ratio is of: the fastest calls, the mean call, or all the calls of an execution.
enum class Basis : std::uint8_t { fastest, mean, total };

/// Estimates here are of the logarithm of new over base.
struct Ratios {
  struct One {
    Basis basis;
    double value;
    double low;
    double high;
  };
  std::vector<std::optional<One>> each;  ///< nothing where executions are too few

  /// What the leaves have in common. Unless it is firm, it is put down to the machine and taken
  /// out of their ratios.
  Estimate shared;
  bool is_shared_firm = false;
};

/// `interleaved` says that the sides' executions took turns, in the order of their samples.
Ratios estimate_ratios(const std::vector<TimedPair>& pairs, bool interleaved);

}  // namespace quern::analysis
