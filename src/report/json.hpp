// SPDX-License-Identifier: Apache-2.0
// What --json prints for report, scaling, top, diff and history. The keys are a public interface,
// which docs/reference/ describes.
#pragma once

#include <iosfwd>

#include "analysis/diff/gate.hpp"
#include "analysis/history/findings.hpp"
#include "analysis/live.hpp"
#include "analysis/scaling.hpp"
#include "analysis/summary.hpp"

namespace quern::report {

/// Each entry of a list takes one line, which suits grep and a saved report's diffs.
void write_json(std::ostream& stream, const analysis::Summary& summary);

void write_json(std::ostream& stream, const analysis::Scaling& scaling);

void write_json(std::ostream& stream, const analysis::Live& live);

void write_json(std::ostream& stream, const analysis::Comparison& comparison,
                const std::optional<analysis::Gate>& gate);

void write_json(std::ostream& stream, const analysis::History& history,
                const analysis::Findings& findings);

}  // namespace quern::report
