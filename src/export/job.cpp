// SPDX-License-Identifier: Apache-2.0
#include "export/job.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/totals/breakdown.hpp"

namespace quern::exports {

std::vector<std::string> warnings_of_missing_data(const analysis::Summary& summary,
                                                  bool uses_trace) {
  // These are about the program, or about something that is plainly absent.
  const std::set<std::string_view> harmless{
      "after-finalize", "before-initialize",    "causal-fenced",    "causal-pauses",
      "copied-profile", "device-fallback",      "left-open",        "no-counters",
      "no-events",      "no-hardware-counters", "out-of-order-end", "sample-rate",
      "section-misuse", "tool-displaced",       "unbalanced-pop"};
  std::vector<std::string> messages;
  for (const analysis::Warning& warning : summary.warnings) {
    const bool is_of_trace = warning.code.find("trace") != std::string::npos;
    if (is_of_trace ? !uses_trace : harmless.count(warning.code) != 0) continue;
    messages.push_back(warning.message);
    for (const std::string& detail : warning.details) messages.push_back("- " + detail);
  }
  return messages;
}

std::string_view program_of(const analysis::Summary& summary) {
  const std::vector<std::string_view>& command = summary.processes.front().command;
  const std::string_view program = command.empty() ? "" : command.front();
  return analysis::or_unnamed(program.substr(program.rfind('/') + 1));
}

std::int64_t nanoseconds(model::Seconds time) {
  return std::llround(std::clamp(time.count() * 1e9, 0.0, 9e18));
}

}  // namespace quern::exports
