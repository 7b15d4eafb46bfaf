// SPDX-License-Identifier: Apache-2.0
// Claims a run's directory, and keeps its manifest: what the launcher saw.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "launch/child.hpp"

namespace quern::launch {

struct RunExists : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Execution {
  pid_t pid = 0;
  std::chrono::steady_clock::time_point started;
  std::chrono::nanoseconds wall{};
  std::optional<Fate> fate;
};

/// Whatever cannot write throws std::system_error.
class RunDirectory {
 public:
  /// Without `path`, a new directory with the default name. If `path` holds a run, this throws
  /// RunExists, or with `replace` deletes that run's files and no others.
  RunDirectory(const std::optional<std::filesystem::path>& path, bool replace,
               std::vector<std::string> command);

  /// As the user named it.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void save(const std::vector<Execution>& executions) const;

  /// Takes back the claim, for a command that never started.
  void abandon() const;

 private:
  void claim_default();
  void claim_named(bool replace);

  std::filesystem::path path_;
  std::vector<std::string> command_;
  bool made_directory_ = false;
};

/// Gives a file new contents, or leaves it as it was.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace quern::launch
