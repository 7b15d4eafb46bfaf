// SPDX-License-Identifier: Apache-2.0
// Claims a run's directory, and keeps its manifest: what the launcher saw.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "launch/batch_job.hpp"
#include "launch/child.hpp"
#include "launch/git.hpp"

namespace quern::launch {

struct Execution {
  pid_t pid = 0;
  std::chrono::steady_clock::time_point started;
  std::chrono::nanoseconds wall{};
  std::optional<Fate> fate;
};

std::string new_run_id();

/// Keeps what one launcher saw in a run. Whatever cannot write throws std::system_error.
class RunKeeper {
 public:
  virtual ~RunKeeper() = default;

  /// As the user named it.
  [[nodiscard]] virtual const std::filesystem::path& path() const = 0;

  /// No other run has it.
  [[nodiscard]] virtual const std::string& id() const = 0;

  virtual void save(const std::vector<Execution>& executions) const = 0;

  /// For a command that never started.
  virtual void abandon() const = 0;

  /// After the last `save`. Calls `tidy` if no other launcher on this host is at work in the run,
  /// and returns whether this one is to print the summary.
  [[nodiscard]] virtual bool finish(Fate /*fate*/, const std::function<void()>& tidy) const {
    tidy();
    return true;
  }
};

class RunDirectory : public RunKeeper {
 public:
  /// Without `path`, a new directory with the default name. If `path` holds a run, this throws,
  /// or with `replace` deletes that run's files and no others. A batch job is never refused: an
  /// earlier attempt's run moves into a subfolder, and any other makes this take the next
  /// `numbered` path.
  RunDirectory(const std::optional<std::filesystem::path>& path, bool replace,
               std::vector<std::string> command, std::string job = {});

  [[nodiscard]] const std::filesystem::path& path() const override { return path_; }
  [[nodiscard]] const std::string& id() const override { return id_; }
  void save(const std::vector<Execution>& executions) const override;
  void abandon() const override;

 private:
  void claim_default();
  [[nodiscard]] std::string try_to_claim(bool replace);
  [[nodiscard]] bool create_manifest() const;

  std::filesystem::path path_;
  std::vector<std::string> command_;
  std::string job_;
  std::optional<Commit> commit_ = commit_under_test(command_);
  std::string id_ = new_run_id();
  bool made_directory_ = false;
};

/// A run of the same command, which gets more executions.
class EarlierRun : public RunKeeper {
 public:
  /// Throws if `path` holds no such run.
  EarlierRun(std::filesystem::path path, const std::vector<std::string>& command);

  [[nodiscard]] std::size_t execution_count() const { return execution_count_; }

  [[nodiscard]] const std::filesystem::path& path() const override { return path_; }
  [[nodiscard]] const std::string& id() const override { return id_; }
  void save(const std::vector<Execution>& executions) const override;
  void abandon() const override;

 private:
  std::filesystem::path path_;
  std::string id_ = new_run_id();
  std::string manifest_;
  std::size_t execution_count_ = 0;
};

/// Those that a new run in `folder` would have to replace. Throws if it cannot be listed.
std::vector<std::filesystem::path> files_of_run(const std::filesystem::path& folder);

/// `path` itself for 1, and then "run-2" and so on.
std::filesystem::path numbered(const std::filesystem::path& path, int number);

/// Where the run of a batch job's earlier attempt is kept.
std::filesystem::path folder_of_attempt(const std::filesystem::path& run, std::uint32_t attempt);

/// What a manifest says of whose run it is. What it does not say is empty.
struct RunIdentity {
  std::string id;
  std::string job;  ///< if each rank has a launcher
  std::string program;
  BatchJob batch;
};
RunIdentity identity_of(const std::filesystem::path& run);

}  // namespace quern::launch
