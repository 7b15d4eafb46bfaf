// SPDX-License-Identifier: Apache-2.0
// Traces, through a timeline, the waits between ranks and a replay.
#include "analysis/summarise.hpp"
#include "analysis/timeline/overview.hpp"
#include "analysis/waits/waits.hpp"
#include "analysis/waits/what_if.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz_trace(std::string_view input) {
  const model::Run run = run_from(input);
  const analysis::Summary summary = analysis::summarise(run, {}, analysis::Detail::nodes);
  if (!summary.has_trace()) return;
  analysis::ProcessGroup alone;
  analysis::overview_of(run, summary, analysis::analyse_waits(run, summary, alone).legs);
  if (!summary.kernels.empty())
    analysis::suppose(run, summary, {{std::string(summary.kernels.front().label), 0.5}});
}
