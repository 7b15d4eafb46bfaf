// SPDX-License-Identifier: Apache-2.0
// How much longer a call takes on one side than on the other, on a machine that will not hold
// still. docs/regressions.md has the method, and benchmarks/gate.py measures its errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/statistics.hpp"
#include "model/results/results.hpp"

namespace quern::analysis {

/// With fewer executions on a side, nothing is known of its noise.
inline constexpr std::size_t least_executions = 3;

struct TimedPair {
  const model::Results::Timed* base;
  const model::Results::Timed* next;
  bool is_leaf;  ///< a kernel or a benchmark, as opposed to what holds them
  bool matters;  ///< takes enough of the time to be judged, and to judge the machine by
  double slack;  ///< a further allowance, as a fraction
};

/// What a ratio is of: the fastest calls, or the mean call.
enum class Basis : std::uint8_t { fastest, mean };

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
