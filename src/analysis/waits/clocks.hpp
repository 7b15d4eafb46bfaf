// SPDX-License-Identifier: Apache-2.0
// Sets the processes' clocks by each other, from things that must have happened in order. Clocks
// that already agree with all of them are left as their calendars had them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "analysis/waits/process_list.hpp"
#include "analysis/waits/sync_events.hpp"
#include "model/trace_reader.hpp"

namespace quern::analysis::waits {

/// A moment by one clock that came before a moment by another.
struct Precedence {
  ProcessId from;
  ProcessId to;
  Time earlier;
  Time later;
  Time took = 1;  ///< the call that ended at `later`
};

struct ClockFit {
  double scale = 1;
  double offset = 0;

  /// Bounded, since precedences that contradict each other drive an offset up without end.
  [[nodiscard, gnu::always_inline]] Time operator()(Time own) const {
    constexpr auto most = static_cast<double>(4 * model::longest_trace.count());
    if (scale == 1) return own + static_cast<Time>(std::clamp(offset, -most, most));
    return static_cast<Time>(std::clamp(scale * static_cast<double>(own) + offset, -most, most));
  }
};

/// Keeps only those that could decide a fit, which are usually a handful for each pair.
void keep_tightest(std::vector<Precedence>& precedences);

/// `hosts` has a number for each process; those of one host run at one rate.
std::vector<ClockFit> fit_clocks(std::vector<Precedence> precedences,
                                 const std::vector<std::uint32_t>& hosts);

}  // namespace quern::analysis::waits
