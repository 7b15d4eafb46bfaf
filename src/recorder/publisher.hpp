// SPDX-License-Identifier: Apache-2.0
// Snapshot storage: a thread that copies the profile into the run every few seconds. Each snapshot
// replaces the last by a rename, so the run always holds a whole one. The ranks on a host share
// their snapshots: see host/shared_spool.hpp.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "recorder/destination.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder {

class Publisher {
 public:
  Publisher(Profile& profile, const Destination& destination, const Settings& settings);

  /// Publishes now, unless nothing has changed or the disk cannot spare the room. Warns if that
  /// puts calls at risk. `is_ending` says that there may be no later snapshot.
  void publish(bool is_ending = false);

  /// As the process exits. It then removes a host copy that no launcher looks after.
  void publish_last();

  /// The thread runs only while it is wanted, or it would keep alive a process whose last thread
  /// has called pthread_exit. The publisher must never be destroyed once the thread has started.
  void set_wanted(bool wanted);

 private:
  [[nodiscard]] int write_snapshot(bool is_last);
  [[nodiscard]] bool has_room(std::size_t bytes, bool is_last);
  void warn_of(int error);
  void warn_unless_passing(int error);
  template <typename Work>
  [[nodiscard]] int in_shared_spool(const Work& work);
  void wait_and_publish();
  void publish_apart();
  void publish_while_wanted();

  Profile& profile_;
  std::string path_;
  std::string own_spool_;
  std::optional<host::SharedSpool> shared_spool_;
  bool has_launcher_;
  bool has_joined_ = false;
  bool is_window_chosen_;
  std::chrono::microseconds pause_;  // short of the window, since saving takes time too

  std::mutex publishing_;
  host::Snapshot snapshot_;
  std::uint64_t published_checksum_ = 0;
  bool is_disk_vast_ = false;

  std::atomic<bool> has_warned_{false};
  std::atomic<int> error_to_pass_on_{0};

  std::mutex state_;
  bool wanted_ = false;
  bool running_ = false;
};

}  // namespace quern::recorder
