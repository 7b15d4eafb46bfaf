// SPDX-License-Identifier: Apache-2.0
// What to change, the best first.
#include <fmt/format.h>

#include <algorithm>

#include "report/views.hpp"
#include "text/units.hpp"

namespace quern::report {

void draw_best_advice(Printer& out, const Summary& summary) {
  const std::size_t shown = std::min<std::size_t>(summary.advice.size(), 3);
  out.gap();
  for (std::size_t index = 0; index < shown; ++index)
    out.paragraph(fmt::format("{}. {}", index + 1, summary.advice[index].message()), Ink::plain, 3);
  if (shown < summary.advice.size())
    out.paragraph(fmt::format("…and {} more (--advice)", summary.advice.size() - shown),
                  Ink::faint);
}

void draw_advice(Printer& out, const Summary& summary, const ViewOptions& /*options*/) {
  out.heading("Advice");
  if (summary.advice.empty())
    return out.paragraph(summary.kernels.empty()
                             ? "None, since no kernel was recorded."
                             : "None: no rule found 2% of the time to gain in what was recorded.");
  std::size_t number = 0;
  for (const analysis::Advice& advice : summary.advice) {
    if (number > 0) out.gap();
    out.paragraph(fmt::format("{}. {}{}", ++number, advice.code,
                              advice.gain.empty() ? "" : ": " + advice.gain + " to gain"),
                  Ink::strong);
    if (!advice.place.empty()) out.paragraph("Where:  " + advice.place, Ink::plain, 8);
    out.paragraph("Why:    " + advice.evidence + ".", Ink::plain, 8);
    out.paragraph("Change: " + advice.change, Ink::plain, 8);
  }
  out.gap();
  out.paragraph("Gains are estimates, and may overlap. quern diff measures a change.", Ink::faint);
}

}  // namespace quern::report
