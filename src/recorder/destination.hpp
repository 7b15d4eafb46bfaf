// SPDX-License-Identifier: Apache-2.0
// Finds or makes the run directory, and claims this process's file in it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "format/profile.hpp"
#include "recorder/mapping.hpp"
#include "recorder/settings.hpp"

namespace quern::recorder {

struct Destination {
  std::string directory;  ///< absolute, since the program may change directory
  std::string path;
  std::string own_spool;  ///< a folder that was made for this process's host copy, if one was
  format::Storage storage = format::Storage::mapped;
  std::unique_ptr<Mapping> mapping;
};

/// Returns nothing, after a warning, if there is nowhere to write.
std::optional<Destination> open_destination(const Settings& settings, const std::string& host);

}  // namespace quern::recorder
