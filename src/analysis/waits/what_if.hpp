// SPDX-License-Identifier: Apache-2.0
// How long a traced run would have taken with some of its calls faster.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "model/run.hpp"

namespace quern::analysis {

struct Speedup {
  std::string name;  ///< the label or name of a kernel, a region, a copy or an MPI call
  double part = 0;   ///< of its time that is saved
};

struct WhatIf {
  struct Answer {
    std::vector<Speedup> speedups;
    Seconds own_time{};  ///< of the calls in question, over all threads and streams
    Seconds would_take{};
  };

  Seconds took{};               ///< without MPI's start and end, and summed over executions
  std::vector<Answer> answers;  ///< for each speedup, and then for all together if several
  std::vector<Warning> warnings;

  [[nodiscard]] double gain_of(const Answer& answer) const {
    return took > Seconds{} ? 1 - answer.would_take / took : 0;
  }
};

/// The summary is of the whole run, with Detail::nodes. Throws model::Error if the run has no trace
/// or no such call.
WhatIf suppose(const model::Run& run, const Summary& summary, const std::vector<Speedup>& speedups);

}  // namespace quern::analysis
