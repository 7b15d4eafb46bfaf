// SPDX-License-Identifier: Apache-2.0
#include "report/views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {

void draw_title(Printer& out, const Summary& summary) {
  std::string details = time_text(summary.wall);
  if (const std::string platform = platform_text(summary); !platform.empty())
    details += "   " + platform;
  const std::size_t room = std::max(out.width(), width_of(details) + 40) - width_of(details) - 10;
  out.line(fmt::format("quern: {}   {}", elided(command_text(summary.command), room), details),
           Ink::strong);

  const std::string fate = failure_text(summary);
  if (!summary.complete) {
    out.paragraph("This run is incomplete. " + fate, Ink::warning);
  } else if (!fate.empty()) {
    out.paragraph(summary.processes.empty() ? fate : fate + " Its profile was finished by then.",
                  Ink::warning);
  }
  if (summary.only_region)
    out.paragraph(fmt::format(
        "Times and calls inside region \"{}\" only.{}", *summary.only_region,
        summary.device.gpus.empty()
            ? ""
            : " A GPU's busy time, streams and shares are still those of the whole run."));
  out.gap();
}

void draw_warnings(Printer& out, const Summary& summary) {
  out.gap();
  for (const analysis::Warning& warning : summary.warnings) {
    const std::string times =
        warning.count > 1 ? fmt::format(" ({} cases)", count_text(warning.count)) : "";
    out.paragraph(fmt::format("Warning{}: {}", times, warning.message), Ink::warning);
    for (const std::string& detail : warning.details) out.paragraph(fmt::format("- {}", detail));
  }
}

void draw_views(Printer& out, const analysis::Source& source, const ViewOptions& options,
                const std::vector<const View*>& chosen, const analysis::Table* table) {
  const Summary& summary = source.summary;
  draw_title(out, summary);
  for (const View* view : chosen) view->draw(out, summary, options);
  if (table != nullptr) draw_table(out, source, *table, options);
  draw_warnings(out, summary);
}

void draw_top(Printer& out, Table table, const ViewOptions& options, std::size_t usual_rows) {
  const std::size_t rows = table.rows.size();
  const std::size_t most = options.top.value_or(usual_rows);
  if (rows == 0) return out.paragraph("None.");
  if (most != 0 && rows > most) table.rows.resize(most);
  out.table(table);
  draw_rows_left_out(out, rows, most);
}

void draw_rows_left_out(Printer& out, std::size_t rows, std::size_t most) {
  if (most == 0 || rows <= most) return;
  out.paragraph(fmt::format("…and {} more (--top 0 shows all)", count_text(rows - most)),
                Ink::faint);
}

std::string shown_name(std::string_view label, std::string_view name, const ViewOptions& options) {
  return shown_name(options.full_names ? label : name);
}

}  // namespace quern::report
