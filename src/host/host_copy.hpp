// SPDX-License-Identifier: Apache-2.0
// In snapshot storage, the live profile is a file on the process's own host: the host copy. It
// outlives a killed process, and holds the calls that the last snapshot lacks.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include "host/disk_space.hpp"
#include "host/host.hpp"

namespace quern::host {

/// Whether a run in `folder` uses snapshots, unless the user has chosen.
inline bool needs_snapshots(const std::string& folder) {
  return !is_safe_to_map_in(folder) || !DiskSpace(folder).is_roomy();
}

/// Makes a private folder for host copies, a spool, in the first of `places` that has room. Returns
/// its path, which is empty if no place will do.
inline std::string make_spool(std::initializer_list<std::string> places) {
  constexpr std::uint64_t usual_profile_bytes = std::uint64_t{1} << 20U;
  for (const bool must_be_roomy : {true, false}) {
    for (const std::string& place : places) {
      if (!format::starts_with(place, "/") || !is_safe_to_map_in(place)) continue;
      const DiskSpace disk(place);
      if (must_be_roomy ? !disk.is_roomy() : !disk.allows_profile(usual_profile_bytes)) continue;
      std::string name = place + "/quern-spool-XXXXXX";
      if (mkdtemp(name.data()) != nullptr) return name;
    }
  }
  return {};
}

}  // namespace quern::host
