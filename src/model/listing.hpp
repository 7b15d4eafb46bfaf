// SPDX-License-Identifier: Apache-2.0
// Finds each process of a run once, wherever its profile is stored, and tells its jobs apart. It
// reads only the start of each profile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/file.hpp"
#include "model/process.hpp"

namespace quern::model {

struct ListedProfile {
  std::filesystem::path path;  ///< as if it were a file by itself
  std::optional<std::int32_t> rank;
  std::uint32_t job = 0;  ///< from 1, in the order in which its execution started them; or none
  Seconds duration{};     ///< a guess, if its end is not known
};

struct Listing {
  std::vector<ListedProfile> profiles;  ///< by path
  std::vector<std::string> unreadable;  ///< what is wrong with each such host file
  std::vector<std::string> copies;      ///< the names of profiles that repeat another
  bool has_lost_files = false;          ///< whether one was gone when it was to be opened
};

/// Of a run's `files`, which are in one folder or pack. It tells `hosts` what the host files hold.
Listing list_processes(const std::vector<File>& files, HostFiles& hosts);

}  // namespace quern::model
