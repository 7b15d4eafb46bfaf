// SPDX-License-Identifier: Apache-2.0
#include "report/views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "analysis/rank_totals.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {

std::string platform_text(const Summary& summary) {
  std::vector<std::string> parts;
  if (!summary.kokkos_version.empty()) {
    parts.push_back(fmt::format("Kokkos {} {}", summary.kokkos_version, summary.default_backend));
  }
  if (summary.openmp_threads) parts.push_back(count_text(*summary.openmp_threads, "thread"));
  const std::size_t executions = std::max<std::size_t>(summary.executions.size(), 1);
  const std::size_t ranks = summary.job.ranks.size();
  if (summary.only_some_ranks) {
    std::vector<std::int32_t> numbers;
    numbers.reserve(summary.job.ranks.size());
    for (const analysis::Rank& rank : summary.job.ranks) numbers.push_back(rank.number);
    parts.push_back("only " + analysis::ranks_text(numbers));
  } else if (ranks > 1) {
    parts.push_back(count_text(ranks, "rank"));
  }
  if (summary.processes.size() > executions * ranks)
    parts.push_back(count_text(summary.processes.size(), "process|processes"));
  if (executions > 1) parts.push_back(count_text(executions, "execution"));
  return fmt::to_string(fmt::join(parts, ", "));
}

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

std::string shown_name(std::string_view label) {
  return label.empty() ? "(unlabelled)" : std::string(label);
}

std::string_view view_name(std::string_view label) {
  if (label == "no-label") return "(unlabelled kokkos_malloc)";
  return label.empty() ? "(unlabelled Views)" : label;
}

std::string shown_name(std::string_view label, std::string_view name, const ViewOptions& options) {
  return shown_name(options.full_names ? label : name);
}

std::string command_text(const std::vector<std::string_view>& command) {
  std::string text;
  for (const std::string_view word : command)
    text.append(text.empty() ? "" : " ").append(shell_quoted(word));
  return text;
}

std::string failure_text(const Summary& summary) {
  const auto failed =
      std::find_if(summary.executions.begin(), summary.executions.end(),
                   [](const analysis::Execution& execution) { return execution.failed(); });
  return failed != summary.executions.end() ? fmt::format("The command {}.", fate_text(*failed))
                                            : "";
}

std::string fate_text(const analysis::Execution& execution) {
  if (execution.signal)
    return fmt::format("was ended by signal {} ({})", *execution.signal,
                       strsignal(*execution.signal));
  return execution.exit_status ? fmt::format("exited with status {}", *execution.exit_status)
                               : "was not seen to end";
}

}  // namespace quern::report
