// SPDX-License-Identifier: Apache-2.0
// What a program sends besides regions: sections, marks, progress points and counters.
#include <fmt/format.h>

#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {

void draw_events(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Sections");
  Table sections{{{"time"}, {"share"}, {"intervals"}, {"median"}, {"max"}, {"section"}}, {}};
  for (const auto& [label, timing] : summary.sections) {
    sections.rows.push_back({time_text(timing.total),
                             share_text(fraction_of_run(summary, timing.total)),
                             count_text(timing.calls), time_text(timing.median),
                             time_text(timing.max), shown_name(label)});
  }
  draw_top(out, std::move(sections), options);
  if (!summary.sections.empty())
    out.paragraph("Sections may overlap, so their shares need not add up.", Ink::faint);

  out.heading("Marks");
  Table marks{{{"count"}, {"mark"}}, {}};
  for (const auto& [label, calls] : summary.marks)
    marks.rows.push_back({count_text(calls), shown_name(label)});
  draw_top(out, std::move(marks), options);

  if (!summary.progress.empty()) {
    out.heading("Progress points");
    Table points{{{"visits"}, {"of", Column::Align::left}, {"point"}}, {}};
    for (const model::ProgressPoint& point : summary.progress)
      points.rows.push_back({count_text(point.visits), std::string(format::name_of(point.kind)),
                             shown_name(point.label)});
    draw_top(out, std::move(points), options);
  }

  out.heading("Counters");
  const auto number = [](double value) { return fmt::format("{:.6g}", value); };
  Table counters{{{"values"}, {"last"}, {"min"}, {"mean"}, {"max"}, {"counter"}}, {}};
  for (const analysis::UserCounter& counter : summary.counters) {
    counters.rows.push_back({count_text(counter.count), number(counter.last), number(counter.min),
                             number(counter.sum / static_cast<double>(counter.count)),
                             number(counter.max), shown_name(counter.label)});
  }
  draw_top(out, std::move(counters), options);
}

}  // namespace quern::report
