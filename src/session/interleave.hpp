// SPDX-License-Identifier: Apache-2.0
// Gathers the evidence for a comparison: from a stored run, or by running two commands in turns.
#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

#include "analysis/diff/results/results.hpp"

namespace quern::session {

using BothResults = std::array<analysis::Results, 2>;

/// By way of its JSON report, so that a run and its saved report cannot compare differently.
analysis::Results results_of_run(const std::filesystem::path& run);

/// Of a run in any of its forms, or of a JSON file.
analysis::Results stored_results(const std::filesystem::path& path);

/// Runs two shell commands until `is_settled` or the budget's end, and at least three times each.
/// Throws if one fails, with the end of its output, and Interrupted on a signal.
BothResults interleave(const std::array<std::string, 2>& commands, std::chrono::nanoseconds budget,
                       const std::function<bool(const BothResults&)>& is_settled);

}  // namespace quern::session
