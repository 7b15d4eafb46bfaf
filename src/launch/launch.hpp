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

#include "format/job.hpp"
#include "launch/child.hpp"
#include "launch/environment.hpp"

namespace quern::launch {

struct Request {
  std::vector<std::string> command;
  Environment variables;  ///< to add to the launcher's own; recording options are among them
  bool replace_run = false;
  std::optional<format::JobPlace> job;  ///< if each rank of a job has a launcher of its own
  std::uint32_t executions = 1;         ///< at most: a failed one is the last
};

struct Outcome {
  Fate fate;
  std::optional<std::filesystem::path> run;  ///< nothing unless this launcher is to report on one
};

/// Throws, before the command starts, if the request cannot be met. Later troubles go to `warn`.
Outcome launch(const Request& request, const std::function<void(const std::string&)>& warn);

}  // namespace quern::launch
