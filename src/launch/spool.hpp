// SPDX-License-Identifier: Apache-2.0
// A folder on this host for the live profiles of snapshot storage. A file there outlives a killed
// process, so the launcher can save all that the process did, and not only its last snapshot.
// Beside it is the spool that the ranks on this host share.
#pragma once

#include <filesystem>
#include <optional>

#include "host/shared_spool.hpp"
#include "launch/environment.hpp"
#include "launch/helper.hpp"

namespace quern::launch {

class Spool {
 public:
  /// Makes the folder only if a run at `run` will use snapshots, and there is a place for it.
  Spool(const Environment& environment, const std::filesystem::path& run,
        const std::string& run_id);

  /// The folder and its keeper stay while a process that outlived the command still writes in it.
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  /// Empty if there is no folder.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The folder that holds profiles which could not be saved. Empty if there is none.
  [[nodiscard]] std::filesystem::path leftovers() const;

  /// Starts a process, unless there is one, that a signal to the job's process group does not
  /// reach. If the launcher is gone first, it saves each profile as its process ends.
  void start_keeper();

  /// Moves the profiles of processes that have ended into the run. Throws std::system_error.
  void drain() const;

  /// The same for the ranks on this host, if all have ended.
  void drain_shared();

  /// For the last launcher on a host: its keeper stays for ranks that outlive their commands.
  void look_after_shared() { looks_after_shared_ = true; }

 private:
  [[nodiscard]] bool is_in_use() const;
  [[nodiscard]] std::filesystem::path claim_on_shared() const;
  void leave_shared() const;
  void keep(int socket);

  std::filesystem::path run_;
  int run_descriptor_ = -1;
  std::filesystem::path path_;
  std::optional<host::SharedSpool> shared_;
  bool looks_after_shared_ = false;
  std::optional<Helper> keeper_;
};

}  // namespace quern::launch
