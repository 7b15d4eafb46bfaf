// SPDX-License-Identifier: Apache-2.0
// What a program sends besides regions: sections, marks, progress points and counters.
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {

void draw_events(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Sections");
  Table sections{{{"time"}, {"share"}, {"intervals"}, {"median"}, {"max"}, {"section"}}, {}};
  for (const auto& [label, timing] : summary.sections) {
    sections.rows.push_back({time_text(timing.total),
                             share_text(summary.share_of_run(timing.total)),
                             count_text(timing.calls), time_text(timing.median),
                             time_text(timing.max), shown_name(label)});
  }
  draw_top(out, std::move(sections), options);
  if (!summary.sections.empty())
    out.paragraph("Sections may overlap, so their shares need not add up.", Ink::faint);

  out.heading("Marks");
  draw_columns(out, summary, "marks", {"calls", "label"}, options);

  if (!summary.progress.empty()) {
    out.heading("Progress points");
    draw_columns(out, summary, "progress", {"visits", "kind", "label"}, options);
  }

  out.heading("Counters");
  draw_columns(out, summary, "counters", {"count", "last", "min", "mean", "max", "label"}, options);
}

}  // namespace quern::report
