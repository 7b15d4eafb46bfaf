// SPDX-License-Identifier: Apache-2.0
// What the launcher saw of a run: the command, and how each execution of it ended.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/file.hpp"
#include "model/process.hpp"

namespace quern::model {

struct Execution {
  std::int32_t pid = 0;
  std::int64_t started_monotonic_ns = 0;
  std::optional<Seconds> wall;  ///< nothing while it runs, or if the launcher was killed
  std::optional<int> exit_status;
  std::optional<int> signal;
};

struct Manifest {
  std::vector<std::string> command;
  std::string host;
  std::string processor;  ///< of that host; may be empty
  std::string commit;     ///< of the code under test; may be empty
  std::optional<std::int64_t> committed_unix_s;
  std::vector<Execution> executions;  ///< execution 1 is the first

  /// By rank, if each had a launcher. The one execution then stands for them all.
  std::vector<std::optional<Execution>> ranks;
};

/// Takes the ranks from those of the run's `files` that hold them. Throws UnreadableFile, or Error
/// for a newer format.
Manifest read_manifest(const File& file, const std::vector<File>& files = {});

/// The file as it may be passed on, with no credential in its command. Throws UnreadableFile.
std::string read_manifest_bytes(const File& file);

}  // namespace quern::model
