// SPDX-License-Identifier: Apache-2.0
// Runs a command with the recorder loaded. Once the request is accepted, the command comes first:
// if the run cannot be written, the command runs all the same.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/job.hpp"
#include "launch/child.hpp"
#include "launch/environment.hpp"

namespace quern::launch {

/// Steers a run by what it has found so far. None of these may throw.
class Supervisor {
 public:
  using Moment = std::chrono::steady_clock::time_point;

  virtual ~Supervisor() = default;

  /// Before each execution, unless one has failed: whether to have it.
  virtual bool wants_execution(const std::filesystem::path& run) = 0;

  /// While an execution goes on, `look` is called at this moment.
  [[nodiscard]] virtual Moment next_look() const = 0;
  virtual void look() = 0;
};

struct Request {
  std::vector<std::string> command;
  Environment variables;  ///< to add to the launcher's own; recording options are among them
  bool replace_run = false;
  bool add_to_run = false;
  std::optional<host::JobPlace> job;  ///< if each rank of a job has a launcher of its own
  std::uint32_t executions = 1;       ///< at most: a failed one is the last

  /// Decides in place of `executions`. It needs the run, so one that cannot be written is an error.
  Supervisor* supervisor = nullptr;

  /// Called with the run when its commands on this host have ended. It may not throw.
  std::function<void(const std::filesystem::path&)> tidy;
};

struct Outcome {
  Fate fate;
  std::optional<std::filesystem::path> run;  ///< nothing unless this launcher is to report on one
  int interrupted_by = 0;  ///< the signal by which somebody asked the launcher to stop
  std::string unsaved{};   ///< what this launcher could not write, and where that is now
};

/// Throws, before the command starts, if the request cannot be met. Later troubles go to `warn`.
Outcome launch(const Request& request, const std::function<void(const std::string&)>& warn);

}  // namespace quern::launch
