// SPDX-License-Identifier: Apache-2.0
// The rules of advice. Each has a file of its own, which is named after it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/advice/advice_input.hpp"

namespace quern::analysis::advice {

using Findings = std::vector<Advice>;
using Find = Findings(const AdviceInput&);

Find allocation_in_loop, debug_build, growing_memory, idle_fences, launch_bound, near_empty_region,
    needless_initialisation, never_freed, overlap_at_peak, oversubscribed, rank_imbalance,
    round_trip, serial_time, shared_gpu, slowing_kernel, tiny_copies, unbound_threads,
    unlabelled_kernels;

enum class Gain : std::uint8_t {
  time,
  time_at_most,  ///< the run shows what it costs, but not whether all of that can be avoided
  memory,
};

struct Rule {
  std::string_view code;
  Find* find;

  /// A finding that would save less of the run's time is left out.
  double least_share = 0.02;

  /// A finding with no time to its name is ranked as if it saved this share. At zero it is left
  /// out.
  double nominal_share = 0;

  Gain gain = Gain::time;
};

inline constexpr std::array rules{
    Rule{"debug-build", debug_build, 0.05, 0, Gain::time_at_most},
    Rule{"oversubscribed", oversubscribed, 0.02, 0.2, Gain::time_at_most},
    Rule{"shared-gpu", shared_gpu},
    Rule{"allocation-in-loop", allocation_in_loop},
    Rule{"needless-initialisation", needless_initialisation},
    Rule{"round-trip", round_trip},
    Rule{"tiny-copies", tiny_copies},
    Rule{"launch-bound", launch_bound, 0.05},
    Rule{"idle-fences", idle_fences, 0.05},
    Rule{"serial-time", serial_time, 0.1, 0, Gain::time_at_most},
    Rule{"rank-imbalance", rank_imbalance, 0.1},
    Rule{"slowing-kernel", slowing_kernel, 0.05, 0, Gain::time_at_most},
    Rule{"growing-memory", growing_memory, 0, 0.1, Gain::memory},
    Rule{"overlap-at-peak", overlap_at_peak, 0, 0.03, Gain::memory},
    Rule{"unbound-threads", unbound_threads, 0, 0.02},
    Rule{"unlabelled-kernels", unlabelled_kernels, 0, 0.01},
    Rule{"near-empty-region", near_empty_region, 0, 0.005},
    Rule{"never-freed", never_freed, 0, 0.002, Gain::memory},
};

}  // namespace quern::analysis::advice
