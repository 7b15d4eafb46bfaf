// SPDX-License-Identifier: Apache-2.0
// The sequence of kernels that repeats, with the time of one step.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/time_steps.hpp"
#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

std::string calls_in_a_step(double calls) {
  if (calls < 0.75) return fmt::format("1 in {:.0f}", 1 / calls);
  return fmt::format("{:.{}f}", calls, calls == std::floor(calls) ? 0 : 1);
}

}  // namespace

std::string steps_text(const Summary& summary) {
  if (!summary.steps) return {};
  const analysis::TimeSteps& steps = *summary.steps;
  return fmt::format("{} of {} each, after {} of set-up", count_text(steps.count),
                     time_text(steps.step), time_text(steps.setup));
}

void draw_steps(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Steps");
  if (!summary.steps) return out.paragraph("No sequence of kernels was seen to repeat five times.");
  const analysis::TimeSteps& steps = *summary.steps;
  out.paragraph(fmt::format("{}, and {} before the end{}.", steps_text(summary),
                            time_text(steps.after),
                            summary.processes.size() > 1 ? ", in one process" : ""));
  Table table{{{"time in a step"}, {"share"}, {"calls"}, {"kernel"}}, {}};
  for (const analysis::TimeSteps::Part& part : steps.parts) {
    table.rows.push_back({time_text(part.time),
                          share_text(std::min(analysis::share_of(part.time, steps.step), 1.0)),
                          calls_in_a_step(part.calls), shown_name(part.label, part.name, options)});
  }
  out.gap();
  draw_top(out, std::move(table), options);
  out.paragraph("They are in the order of their last calls. Times are those on the host.",
                Ink::faint);
}

}  // namespace quern::report
