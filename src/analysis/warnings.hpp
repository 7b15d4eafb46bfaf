// SPDX-License-Identifier: Apache-2.0
// Turns what the recorder counted, and what the reader found, into warnings: one for each code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

/// Adds to the count of the warning with this code, which keeps its first message.
void add_warning(std::vector<Warning>& warnings, std::string_view code, std::uint64_t count,
                 std::string message);

/// `summarised` is the summary's entry for `process`.
void warn_about_process(const model::Process& process, const Process& summarised,
                        std::vector<Warning>& warnings);

/// Needs the summary's totals.
void warn_about_run(Summary& summary, bool kokkos_was_heard);

}  // namespace quern::analysis
