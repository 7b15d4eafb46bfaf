// SPDX-License-Identifier: Apache-2.0
#include "report/views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {

void draw_title(Page& page, const Summary& summary) {
  std::string facts = time_text(summary.wall);
  if (const std::string platform = platform_text(summary); !platform.empty())
    facts += "   " + platform;
  const std::size_t room = std::max(page.width(), width_of(facts) + 40) - width_of(facts) - 10;
  page.line(fmt::format("quern: {}   {}", elided(command_text(summary.command), room), facts),
            Ink::strong);

  const std::string fate = failure_text(summary);
  if (!summary.complete) {
    page.paragraph("This run is incomplete. " + fate, Ink::warning);
  } else if (!fate.empty()) {
    page.paragraph(summary.processes.empty() ? fate : fate + " Its profile was finished by then.",
                   Ink::warning);
  }
  if (summary.only_region)
    page.paragraph(fmt::format(
        "Times and calls inside region \"{}\" only.{}", *summary.only_region,
        summary.device.gpus.empty()
            ? ""
            : " A GPU's busy time, streams and shares are still those of the whole run."));
  page.gap();
}

void draw_warnings(Page& page, const Summary& summary) {
  page.gap();
  for (const analysis::Warning& warning : summary.warnings) {
    const std::string times =
        warning.count > 1 ? fmt::format(" ({} cases)", count_text(warning.count)) : "";
    page.paragraph(fmt::format("Warning{}: {}", times, warning.message), Ink::warning);
    for (const std::string& detail : warning.details) page.paragraph(fmt::format("- {}", detail));
  }
}

void draw_views(Page& page, const Summary& summary, const ViewOptions& options,
                const std::vector<const View*>& chosen) {
  draw_title(page, summary);
  for (const View* view : chosen) view->draw(page, summary, options);
  draw_warnings(page, summary);
}

void draw_top(Page& page, Table table, const ViewOptions& options, std::size_t usual_rows) {
  const std::size_t rows = table.rows.size();
  const std::size_t most = options.top.value_or(usual_rows);
  if (rows == 0) return page.paragraph("None.");
  if (most != 0 && rows > most) table.rows.resize(most);
  page.table(table);
  if (rows > table.rows.size()) {
    page.paragraph(fmt::format("…and {} more (--top 0 shows all)", count_text(rows - most)),
                   Ink::faint);
  }
}

double fraction_of_run(const Summary& summary, analysis::Seconds time) {
  return summary.split.whole.count() > 0 ? time / summary.split.whole : 0;
}

std::string shown_name(std::string_view label, std::string_view name, const ViewOptions& options) {
  return shown_name(options.full_names ? label : name);
}

}  // namespace quern::report
