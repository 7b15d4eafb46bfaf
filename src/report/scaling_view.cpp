// SPDX-License-Identifier: Apache-2.0
#include "report/scaling_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Scaling;

void draw_runs(Printer& out, const Scaling& scaling) {
  const bool has_pop = std::any_of(scaling.runs.begin(), scaling.runs.end(),
                                   [](const Scaling::Run& run) { return run.pop; });
  Table table{{{"ranks"},
               {"threads"},
               {"time"},
               {"speed-up"},
               {"efficiency"},
               {"", Column::Align::left, Ink::bar},
               {has_pop ? "balance" : ""},
               {has_pop ? "communication" : ""},
               {"run"}},
              {}};
  for (const Scaling::Run& run : scaling.runs) {
    table.rows.push_back({count_text(run.ranks), count_text(run.threads), time_text(run.time),
                          fmt::format("{:.2f}", run.speedup), share_text(run.efficiency),
                          bar(std::min(run.efficiency, 1.0), 8),
                          run.pop ? share_text(run.pop->load_balance) : "",
                          run.pop ? share_text(run.pop->communication) : "",
                          run.path + (run.complete ? "" : " (incomplete)")});
  }
  out.table(table);
  out.paragraph(
      fmt::format(
          "Time is the slowest rank's, without MPI's start and end. {}",
          scaling.is_weak
              ? "Work is taken to grow with ranks times threads."
              : "The work is taken to be the same in all; if it grows with the ranks, use --weak."),
      Ink::faint);
}

}  // namespace

void draw_scaling(Printer& out, const Scaling& scaling, const ViewOptions& options) {
  out.line(fmt::format("quern: {} scaling over {}", scaling.is_weak ? "weak" : "strong",
                       count_text(scaling.runs.size(), "run")),
           Ink::strong);
  out.gap();
  draw_runs(out, scaling);

  const Scaling::Run& last = scaling.runs.back();
  out.heading(fmt::format("Where the run on {} loses time", count_text(last.workers())));
  const std::string first_title = fmt::format("on {}", count_text(scaling.runs.front().workers()));
  const std::string last_title = fmt::format("on {}", count_text(last.workers()));
  Table table{{{"lost"},
               {"share"},
               {first_title},
               {last_title},
               {"efficiency"},
               {"stops scaling"},
               {"kernel or call"}},
              {}};
  for (const Scaling::Part& part : scaling.parts) {
    if (part.lost < last.time * 0.001) continue;
    table.rows.push_back(
        {time_text(part.lost), share_text(part.lost / last.time), time_text(part.times.front()),
         time_text(part.times.back()),
         part.efficiencies.back() ? share_text(*part.efficiencies.back()) : "-",
         part.stops_at ? fmt::format("at {}", count_text(scaling.runs[*part.stops_at].workers()))
                       : "",
         shown_name(part.kind == "rest" ? part.name : part.label, part.name, options)});
  }
  draw_top(out, std::move(table), options, 12);
  out.paragraph(
      "Times are the mean of the ranks. A part stops scaling where more ranks or threads bring "
      "under half the gain that they should.",
      Ink::faint);
}

}  // namespace quern::report
