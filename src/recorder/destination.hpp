// SPDX-License-Identifier: Apache-2.0
// Finds or makes the run directory, and claims this process's file in it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "format/profile.hpp"
#include "host/shared_spool.hpp"
#include "recorder/mapping.hpp"
#include "recorder/settings.hpp"

namespace quern::recorder {

struct Destination {
  std::string directory;  ///< absolute, since the program may change directory
  std::string path;       ///< with a shared spool, the run has no file of this name
  std::string own_spool;  ///< a folder that was made for this process's host copy, if one was
  std::optional<host::SharedSpool> shared_spool;  ///< of a rank, which has its host copy there
  bool has_launcher = false;  ///< on this host, to save the host copy when the process has ended
  format::Storage storage = format::Storage::mapped;
  std::unique_ptr<Mapping> mapping;
};

/// Returns nothing, after a warning, if there is nowhere to write.
std::optional<Destination> open_destination(const Settings& settings);

}  // namespace quern::recorder
