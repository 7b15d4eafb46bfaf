// SPDX-License-Identifier: Apache-2.0
// The run of a job that started one launcher for each rank. They agree on it through the file
// system alone, and none waits for a task that may not be profiled.
//
// Across hosts they rely only on what NFS and Lustre promise: that one of them wins the making or
// the removal of a name, and that opening a file or a folder shows what others have closed. No file
// is written by two hosts.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "format/run.hpp"
#include "host/job.hpp"
#include "launch/run_directory.hpp"

namespace quern::launch {

class SharedRun : public RunKeeper {
 public:
  /// The first rank to get here makes the run as RunDirectory does, and the others join it.
  SharedRun(const host::JobPlace& place, const std::optional<std::filesystem::path>& path,
            bool replace, const std::vector<std::string>& command);

  [[nodiscard]] const std::filesystem::path& path() const override { return path_; }
  [[nodiscard]] const std::string& id() const override { return id_; }
  void save(const std::vector<Execution>& executions) const override;
  void abandon() const override;

  /// The last launcher of each host tidies, and usually the last of all prints the summary.
  [[nodiscard]] bool finish(Fate fate, const std::function<void()>& tidy) const override;

 private:
  enum class Fit : std::uint8_t { foreign, closed, open };

  /// These take the run if it is found, and return whether it was.
  bool find(const std::optional<std::filesystem::path>& path);
  bool find_or_make(const std::optional<std::filesystem::path>& path, bool replace);
  Fit consider(const std::filesystem::path& run, bool is_named);

  [[nodiscard]] std::filesystem::path lock_in(
      const std::optional<std::filesystem::path>& path) const;
  void append(const format::RankSlot& slot) const;
  [[nodiscard]] bool is_last_on_host() const;
  [[nodiscard]] bool has_all_ranks() const;

  host::JobPlace place_;
  std::string job_;
  std::vector<std::string> command_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::filesystem::path path_;
  std::string id_;
};

}  // namespace quern::launch
