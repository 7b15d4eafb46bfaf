// SPDX-License-Identifier: Apache-2.0
// Runs a command with the recorder loaded. Once the request is accepted, the command comes first:
// if the run cannot be written, the command runs all the same.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "launch/child.hpp"
#include "launch/environment.hpp"

namespace quern::launch {

struct Request {
  std::vector<std::string> command;
  Environment variables;  ///< to add to the launcher's own; recording options are among them
  bool replace_run = false;
  std::uint32_t executions = 1;  ///< at most: a failed one is the last
};

struct Outcome {
  Fate fate;
  std::optional<std::filesystem::path> run;  ///< nothing if there is none to report on
};

/// Throws, before the command starts, if the request cannot be met. Later troubles go to `warn`.
Outcome launch(const Request& request, const std::function<void(const std::string&)>& warn);

}  // namespace quern::launch
