// SPDX-License-Identifier: Apache-2.0
// What the launcher and the recorder must work out alike about the host that they run on.
#pragma once

#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <string>

#include "format/run.hpp"

namespace quern::host {

inline std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// As it stands in the names of a run's files.
inline std::string host_stem() {
  std::string name = host_name();
  std::replace(name.begin(), name.end(), '/', '_');
  return name;
}

/// HOST.PID.MOMENT, which no other call gives, though pids come again.
inline std::string unique_stem(const std::string& host = host_stem()) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  std::array<char, 32> rest{};
  std::snprintf(rest.data(), rest.size(), ".%d.%08x", getpid(),
                static_cast<unsigned>(now.tv_sec * 1'000'000 + now.tv_nsec / 1000));
  return host + rest.data();
}

inline std::string default_run_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 64> name{};
  return {name.data(), std::strftime(name.data(), name.size(), format::run_name_pattern, &local)};
}

/// Whether writes to a mapping of reserved space neither stall on a network nor fail, given
/// statfs' `f_type`. Copy-on-write file systems (Btrfs, ZFS) cannot reserve space for rewrites.
constexpr bool is_safe_to_map(std::uint32_t file_system) {
  switch (file_system) {
    case 0xEF53:      // ext2, ext3, ext4
    case 0x58465342:  // XFS
    case 0x01021994:  // tmpfs
    case 0x858458F6:  // ramfs
    case 0x794C7630:  // overlayfs
      return true;
    default: return false;
  }
}

inline bool is_safe_to_map_in(const std::string& folder) {
  struct statfs status {};
  return statfs(folder.c_str(), &status) == 0 &&
         is_safe_to_map(static_cast<std::uint32_t>(status.f_type));
}

}  // namespace quern::host
