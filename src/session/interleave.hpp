// SPDX-License-Identifier: Apache-2.0
// Gathers the evidence for a comparison by running two commands, or one under several settings, in
// turns.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>

#include "analysis/diff/race.hpp"
#include "analysis/results/results.hpp"

namespace quern::session {

using BothResults = std::array<analysis::Results, 2>;

struct CommandFailed : std::runtime_error {
  CommandFailed(const std::string& message, std::size_t failed)
      : runtime_error(message), side(failed) {}
  std::size_t side;
};

/// Runs two shell commands until `is_settled` or the budget's end, and at least three times each.
/// Throws CommandFailed, after showing the end of its output, and Interrupted on a signal.
BothResults interleave(const std::array<std::string, 2>& commands, std::chrono::nanoseconds budget,
                       const std::function<bool(const BothResults&)>& is_settled);

/// The same for one command. A setting in which it fails drops out, and only if all do is that an
/// error.
analysis::Race race(const std::string& command, const std::vector<analysis::Setting>& settings,
                    std::chrono::nanoseconds budget);

/// Without its credentials, since a comparison is posted in reviews, and its errors in the logs of
/// CI.
std::string command_to_show(const std::string& command);

}  // namespace quern::session
