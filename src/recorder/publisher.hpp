// SPDX-License-Identifier: Apache-2.0
// Snapshot storage: a thread that copies the profile into the run every few seconds. Each snapshot
// replaces the last by a rename, so the run always holds a whole one.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "recorder/profile.hpp"

namespace quern::recorder {

class Publisher {
 public:
  Publisher(Profile& profile, std::string path, std::chrono::milliseconds window);

  /// Publishes now, unless nothing has changed. Returns an errno or zero.
  [[nodiscard]] int publish();

  /// The thread runs only while it is wanted, or it would keep alive a process whose last thread
  /// has called pthread_exit. The publisher must never be destroyed once the thread has started.
  void set_wanted(bool wanted);

 private:
  void publish_while_wanted();

  Profile& profile_;
  std::string path_;
  std::chrono::microseconds pause_;  // short of the window, since saving takes time too

  std::mutex publishing_;
  std::vector<std::uint64_t> words_;
  std::uint64_t published_checksum_ = 0;

  std::mutex state_;
  bool wanted_ = false;
  bool running_ = false;
};

}  // namespace quern::recorder
