// SPDX-License-Identifier: Apache-2.0
// In snapshot storage, the live profile is a file on the process's own host: the host copy. It
// outlives a killed process, and holds the calls that the last snapshot lacks.
#pragma once

#include <sys/file.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <initializer_list>
#include <string>

#include "host/descriptor.hpp"
#include "host/disk_space.hpp"
#include "host/host.hpp"

namespace quern::host {

/// Whether a run in `folder` uses snapshots, unless the user has chosen.
inline bool needs_snapshots(const std::string& folder) {
  return !is_safe_to_map_in(folder) || !DiskSpace(folder).is_roomy();
}

/// The first of `places` that is local and has room for host copies, and for which `take` returns
/// true. Empty if no place will do.
template <typename Take>
std::string find_spool_place(std::initializer_list<std::string> places, const Take& take) {
  constexpr std::uint64_t usual_profile_bytes = std::uint64_t{1} << 20U;
  for (const bool must_be_roomy : {true, false}) {
    for (const std::string& place : places) {
      if (!format::starts_with(place, "/") || !is_safe_to_map_in(place)) continue;
      const DiskSpace disk(place);
      if ((must_be_roomy ? disk.is_roomy() : disk.allows_profile(usual_profile_bytes)) &&
          take(place))
        return place;
    }
  }
  return {};
}

/// Makes a private folder for host copies, a spool. Returns its path, which is empty if none of
/// `places` will do.
inline std::string make_spool(std::initializer_list<std::string> places) {
  std::string name;
  const auto make = [&](const std::string& place) {
    name = place + "/quern-spool-XXXXXX";
    return mkdtemp(name.data()) != nullptr;
  };
  return find_spool_place(places, make).empty() ? "" : name;
}

/// Whether a process on this host still has the profile mapped. It locked the file before that, and
/// the lock lasts as long as the mapping does. A pid could be a zombie's, or in another namespace.
inline bool has_writer(const Descriptor& profile) {
  if (profile.error() != 0) return false;
  if (struct stat status{}; fstat(profile.number(), &status) == 0 && status.st_size == 0)
    return std::abs(std::time(nullptr) - status.st_mtime) <= 1;  // it is about to be locked
  const bool is_locked = flock(profile.number(), LOCK_SH | LOCK_NB) != 0;
  flock(profile.number(), LOCK_UN);
  return is_locked;
}

}  // namespace quern::host
