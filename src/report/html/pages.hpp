// SPDX-License-Identifier: Apache-2.0
// The web pages. Each is one file: the code in web/, and the data that web/data.d.ts describes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/gate.hpp"
#include "analysis/history/findings.hpp"
#include "analysis/scaling.hpp"
#include "analysis/summary.hpp"
#include "analysis/timeline/overview.hpp"
#include "analysis/totals/rank_map.hpp"

namespace quern::report {

/// Its size is bounded, however large the run.
std::string html_page(const analysis::Summary& summary, const std::vector<analysis::RankRow>& ranks,
                      const std::optional<analysis::Overview>& overview);

std::string html_page(const analysis::Comparison& comparison,
                      const std::optional<analysis::Gate>& gate);

std::string html_page(const analysis::History& history, const analysis::Findings& findings);

std::string html_page(const analysis::Scaling& scaling);

}  // namespace quern::report
