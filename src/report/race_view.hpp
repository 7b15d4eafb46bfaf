// SPDX-License-Identifier: Apache-2.0
// The ranking of a command's settings, as text, Markdown or JSON.
#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "analysis/diff/race.hpp"
#include "report/diff_view.hpp"

namespace quern::report {

struct RaceReport {
  std::string command;
  analysis::Race race;
  std::optional<analysis::Comparison> kernels;  ///< of the race's base and its best
};

/// `Sheet` is Printer or Markdown.
template <typename Sheet>
void draw_race(Sheet& sheet, const RaceReport& report, const ViewOptions& options);

void write_json(std::ostream& stream, const RaceReport& report);

}  // namespace quern::report
