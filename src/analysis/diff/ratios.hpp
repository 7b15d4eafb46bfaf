// SPDX-License-Identifier: Apache-2.0
// How much longer a call takes on one side than on the other, on a machine that will not hold
// still. docs/reference/regressions.md has the method, and benchmarks/gate.py measures its errors.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/results/results.hpp"

namespace quern::analysis {

/// With fewer executions on a side, nothing is known of its noise.
inline constexpr std::size_t least_executions = 3;

/// Commands in turns are looked at after this many pairs, and then whenever there are half as many
/// again.
inline constexpr std::size_t pairs_of_first_look = 10;

/// With fewer other kernels, nothing tells what the machine did.
inline constexpr std::size_t least_controls = 5;

/// The machine is assumed to move more than this part of the kernels, if it moves any by much.
inline constexpr double part_of_the_code = 0.25;

/// How much a kernel may differ between two processes, as by their luck with pages.
inline constexpr double luck_of_a_process = 0.03;

/// The machine is assumed never to make a kernel four times as slow.
inline const double greatest_drift = std::log(4.0);

struct TimedPair {
  Results::Key key;
  const Results::Timed* base;
  const Results::Timed* next;
  bool matters;  ///< takes enough of the time to be judged
  bool is_rare;  ///< called only a few times in an execution

  /// Whether it shows what the machine did.
  [[nodiscard]] bool is_control() const {
    return key.first <= Results::Kind::benchmark && matters && !is_rare;
  }
};

/// Logarithms of the mean call in seconds, and of new over base.
struct LogRatio {
  double base = 0;
  double value = 0;
  double low = 0;
  double high = 0;
  bool is_beyond_noise = false;  ///< really slower, whether through the code or the machine
};

/// One for each pair, or nothing where there is too little data.
using LogRatios = std::vector<std::optional<LogRatio>>;

/// For executions that took turns, in the order of their samples.
LogRatios ratios_in_turns(const std::vector<TimedPair>& pairs);
LogRatios ratios_of_stored(const std::vector<TimedPair>& pairs);

/// Each pair's part of the chance that a comparison may have of a false alarm.
double tail_for_each(const std::vector<TimedPair>& pairs);

}  // namespace quern::analysis
