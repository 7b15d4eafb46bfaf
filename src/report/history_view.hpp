// SPDX-License-Identifier: Apache-2.0
// The lasting changes in a history, for a terminal or as Markdown.
#pragma once

#include <string>
#include <vector>

#include "analysis/history/findings.hpp"
#include "report/markdown.hpp"
#include "report/views.hpp"

namespace quern::report {

/// `Sheet` is Printer or Markdown.
template <typename Sheet>
void draw_history(Sheet& sheet, const analysis::History& history,
                  const analysis::Findings& findings, const ViewOptions& options);

/// The rest are the words that the web page shares with it.

/// Its commit, or else its file.
std::string name_of_entry(const analysis::History::Entry& entry);

std::string headline_of(const analysis::History& history, const analysis::Finding& finding);
std::vector<std::string> remarks_on(const analysis::History& history,
                                    const analysis::Finding& finding);

/// What limits the findings as a whole.
std::vector<std::string> caveats_of(const analysis::History& history,
                                    const analysis::Findings& findings);

}  // namespace quern::report
