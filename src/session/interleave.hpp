// SPDX-License-Identifier: Apache-2.0
// Gathers the evidence for a comparison by running two commands in turns.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>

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

}  // namespace quern::session
