// SPDX-License-Identifier: Apache-2.0
// Reads results from the disk: one run or file, or a history of many.
#pragma once

#include <filesystem>
#include <vector>

#include "analysis/diff/comparison.hpp"
#include "analysis/history/history.hpp"

namespace quern::session {

/// By way of its JSON report, so that a run and its saved report cannot compare differently.
analysis::Results results_of_run(const std::filesystem::path& run);

/// Of a run in any of its forms, or of a JSON file.
analysis::Results stored_results(const std::filesystem::path& path);

/// Each path is a result, or a folder that is searched for them. What a folder holds may be
/// unreadable, and is then left out with a warning. Throws if there is no result at all.
analysis::History read_history(const std::vector<std::filesystem::path>& paths);

/// `base` may be a folder of results. While it has too few, the latest of them is the base.
analysis::Comparison compare_stored(const std::filesystem::path& base,
                                    const std::filesystem::path& next,
                                    const analysis::Filter& filter);

}  // namespace quern::session
