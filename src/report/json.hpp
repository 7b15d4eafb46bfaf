// SPDX-License-Identifier: Apache-2.0
// A summary as the JSON object that docs/report.md describes. Its keys are a public interface.
#pragma once

#include <iosfwd>

#include "analysis/diff/gate.hpp"
#include "analysis/scaling.hpp"
#include "analysis/summary.hpp"

namespace quern::report {

/// Each entry of a list takes one line, which suits grep and a saved report's diffs.
void write_json(std::ostream& stream, const analysis::Summary& summary);

void write_json(std::ostream& stream, const analysis::Scaling& scaling);

void write_json(std::ostream& stream, const analysis::Comparison& comparison,
                const std::optional<analysis::Gate>& gate);

}  // namespace quern::report
