// SPDX-License-Identifier: Apache-2.0
// A comparison, for a terminal or a pull request.
#pragma once

#include <optional>

#include "analysis/diff/gate.hpp"
#include "report/markdown.hpp"
#include "report/views.hpp"

namespace quern::report {

/// `Sheet` is Printer or Markdown.
template <typename Sheet>
void draw_diff(Sheet& sheet, const analysis::Comparison& comparison,
               const std::optional<analysis::Gate>& gate, const ViewOptions& options);

/// What the gate found, in the sentences that draw_diff ends with.
std::vector<std::string> gate_sentences(const analysis::Gate& gate);

/// Only the table of its times.
template <typename Sheet>
void draw_changes(Sheet& sheet, const analysis::Comparison& comparison, const ViewOptions& options);

std::string interval_text(const analysis::Comparison::Interval& interval);

}  // namespace quern::report
