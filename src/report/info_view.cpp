// SPDX-License-Identifier: Apache-2.0
// What ran, where, and on which Kokkos.
#include <fmt/format.h>

#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {

void draw_info(Printer& out, const Summary& summary, const ViewOptions& options) {
  constexpr auto left = Column::Align::left;
  out.heading("Executions");
  Table executions{{{"number"}, {"wall time"}, {"the command"}}, {}};
  for (const analysis::Execution& execution : summary.executions) {
    executions.rows.push_back(
        {count_text(execution.number), time_text(execution.wall), fate_text(execution)});
  }
  draw_top(out, std::move(executions), options);

  out.heading("Processes");
  Table processes{
      {{"rank"}, {"host", left}, {"pid"}, {"time"}, {"resident"}, {"profile", left}, {"command"}},
      {}};
  for (const analysis::Process& process : summary.processes) {
    processes.rows.push_back(
        {process.rank ? std::to_string(*process.rank) : "-", elided(process.host, 40),
         std::to_string(process.pid), time_text(process.duration),
         process.peak_resident_bytes ? size_text(*process.peak_resident_bytes) : "-",
         fmt::format("{}, {}", process.complete ? "complete" : "incomplete",
                     process.snapshot ? "snapshot" : "mapped"),
         process.forked_from ? fmt::format("(forked from {})", *process.forked_from)
                             : command_text(process.command)});
  }
  draw_top(out, std::move(processes), options);

  out.heading("Metadata");
  Table metadata{{{"", left, Ink::faint}, {""}}, {}};
  if (!summary.commit.empty()) metadata.rows.push_back({"commit", std::string(summary.commit)});
  for (const auto& [key, value] : summary.metadata)
    metadata.rows.push_back({elided(key, 48), std::string(value)});
  draw_top(out, std::move(metadata), options, 0);
}

}  // namespace quern::report
