// SPDX-License-Identifier: Apache-2.0
// Claims a run's directory, and keeps its manifest: what the launcher saw.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "launch/child.hpp"

namespace quern::launch {

struct Execution {
  pid_t pid = 0;
  std::chrono::steady_clock::time_point started;
  std::chrono::nanoseconds wall{};
  std::optional<Fate> fate;
};

/// Keeps what one launcher saw in a run. Whatever cannot write throws std::system_error.
class RunKeeper {
 public:
  virtual ~RunKeeper() = default;

  /// As the user named it.
  [[nodiscard]] virtual const std::filesystem::path& path() const = 0;

  virtual void save(const std::vector<Execution>& executions) const = 0;

  /// For a command that never started.
  virtual void abandon() const = 0;

  /// After the last `save`: whether this launcher is the one to print the summary.
  [[nodiscard]] virtual bool claim_summary(Fate fate) const = 0;
};

class RunDirectory : public RunKeeper {
 public:
  /// Without `path`, a new directory with the default name. If `path` holds a run, this throws,
  /// or with `replace` deletes that run's files and no others.
  RunDirectory(const std::optional<std::filesystem::path>& path, bool replace,
               std::vector<std::string> command, const std::string& job = {});

  [[nodiscard]] const std::filesystem::path& path() const override { return path_; }
  void save(const std::vector<Execution>& executions) const override;
  void abandon() const override;
  [[nodiscard]] bool claim_summary(Fate /*fate*/) const override { return true; }

 private:
  void claim_default();
  void claim_named(bool replace);

  std::filesystem::path path_;
  std::vector<std::string> command_;
  bool made_directory_ = false;
};

/// A run of the same command, which gets more executions.
class EarlierRun : public RunKeeper {
 public:
  /// Throws if `path` holds no such run.
  EarlierRun(std::filesystem::path path, const std::vector<std::string>& command);

  [[nodiscard]] std::size_t execution_count() const { return execution_count_; }

  [[nodiscard]] const std::filesystem::path& path() const override { return path_; }
  void save(const std::vector<Execution>& executions) const override;
  void abandon() const override;
  [[nodiscard]] bool claim_summary(Fate /*fate*/) const override { return true; }

 private:
  std::filesystem::path path_;
  std::string manifest_;
  std::size_t execution_count_ = 0;
};

/// Those that a new run in `folder` would have to replace. Throws if it cannot be listed.
std::vector<std::filesystem::path> files_of_run(const std::filesystem::path& folder);

/// The job that a run was made for. Empty if none, or if there is no such run.
std::string job_of_run(const std::filesystem::path& run);

}  // namespace quern::launch
