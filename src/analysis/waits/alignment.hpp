// SPDX-License-Identifier: Apache-2.0
// What a timeline needs in order to show several ranks together.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/waits/clocks.hpp"
#include "analysis/waits/process_list.hpp"
#include "model/run.hpp"

namespace quern::analysis {

struct Alignment {
  struct Part {
    waits::ClockFit clock;  ///< from nanoseconds since the run began by its own calendar

    /// Of its messages in the trace's order. With its channel, a number names a message at both
    /// ends.
    std::vector<std::uint64_t> send_numbers;
    std::vector<std::uint64_t> receive_numbers;
  };

  ProcessList processes;
  std::vector<Part> parts;  ///< by process
};

/// Reads the traces only if the run has MPI. The summary needs Detail::nodes.
Alignment align(const model::Run& run, const Summary& summary);

}  // namespace quern::analysis
