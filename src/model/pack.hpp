// SPDX-License-Identifier: Apache-2.0
// Reads a run that is one file: a tar archive, compressed with zstd. Its files go into one
// temporary file that has no name, so nothing that a pack says can decide where a byte is written.
#pragma once

#include <filesystem>

#include "model/file.hpp"

namespace quern::model {

/// Whether this build has zstd.
bool can_pack();

/// By its first bytes, whatever its name.
bool is_pack(const std::filesystem::path& path);

/// Throws Error.
Pack read_pack(const std::filesystem::path& path);

}  // namespace quern::model
