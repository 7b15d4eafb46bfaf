// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/alignment.hpp"

#include "analysis/waits/graph.hpp"

namespace quern::analysis {

Alignment align(const model::Run& run, const Summary& summary) {
  Alignment alignment{ProcessList(summary), std::vector<Alignment::Part>(summary.processes.size())};
  if (summary.job.mpi_family.empty()) return alignment;
  ProcessGroup alone;
  const waits::Graph graph(run, summary, alone);
  const waits::Time earliest = graph.earliest_start();
  for (ProcessId process = 0; process < alignment.parts.size(); ++process) {
    Alignment::Part& part = alignment.parts[process];
    part.clock = graph.fits()[process];
    part.clock.offset -= static_cast<double>(earliest);
    for (const auto& send : graph.events(process).sends) part.send_numbers.push_back(send.number);
    for (const auto& receive : graph.events(process).receives)
      part.receive_numbers.push_back(receive.number);
  }
  return alignment;
}

}  // namespace quern::analysis
