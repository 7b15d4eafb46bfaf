// SPDX-License-Identifier: Apache-2.0
// How much of a disk quern may take. The program may need the rest for its results.
#pragma once

#include <sys/vfs.h>

#include <algorithm>
#include <cstdint>
#include <string>

namespace quern::host {

class DiskSpace {
 public:
  /// Of the file system that holds `path`. One that gives no size counts as endless.
  explicit DiskSpace(const std::string& path) {
    struct statfs disk {};
    if (statfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) return;
    const auto block_bytes =
        static_cast<std::uint64_t>(disk.f_frsize != 0 ? disk.f_frsize : disk.f_bsize);
    free_bytes_ = disk.f_bavail * block_bytes;
    total_bytes_ = disk.f_blocks * block_bytes;
  }

  /// Whether a profile may grow to this size. The many processes of a job each take their share,
  /// so there is also a rest that none may touch.
  [[nodiscard]] bool allows_profile(std::uint64_t bytes) const {
    return free_bytes_ >= plenty_bytes ||
           (bytes <= free_bytes_ / 16 && free_bytes_ >= std::min(64 * mebibyte, total_bytes_ / 2));
  }

  /// A trace gives way before a profile does.
  [[nodiscard]] bool allows_trace(std::uint64_t bytes) const {
    return allows_profile(bytes) && free_bytes_ >= std::min(plenty_bytes, total_bytes_ / 10);
  }

  /// A snapshot is only a copy, and needs its room twice while it replaces the last one.
  [[nodiscard]] bool allows_snapshot(std::uint64_t bytes) const {
    return allows_profile(16 * bytes);
  }

  /// For a profile whose process is ending, or has ended.
  [[nodiscard]] bool allows_last_copy(std::uint64_t bytes) const {
    return bytes <= free_bytes_ / 2;
  }

  /// Whether a profile could grow to its default limit.
  [[nodiscard]] bool is_roomy() const { return allows_profile(24 * mebibyte); }

  /// Whether files may grow to any size, for now.
  [[nodiscard]] bool has_plenty() const { return free_bytes_ >= plenty_bytes; }

  /// Whether there is no need to ask again.
  [[nodiscard]] bool is_vast() const { return free_bytes_ >= 1024 * plenty_bytes; }

 private:
  static constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
  static constexpr std::uint64_t plenty_bytes = 1024 * mebibyte;

  std::uint64_t free_bytes_ = UINT64_MAX;
  std::uint64_t total_bytes_ = UINT64_MAX;
};

}  // namespace quern::host
