// SPDX-License-Identifier: Apache-2.0
// Reads a run that is one file: a pack, or any tar or zip archive of a run. Its files go into one
// temporary file that has no name, so nothing that a pack says can decide where a byte is written.
#pragma once

#include <filesystem>

#include "model/file.hpp"

namespace quern::model {

/// Whether it is a file that `read_pack` would try, whatever its name.
bool is_archive(const std::filesystem::path& path);

/// Tells a pack from another archive, such as a Cube export, without unpacking it.
bool holds_packed_run(const std::filesystem::path& path);

/// Throws Error.
Pack read_pack(const std::filesystem::path& path);

}  // namespace quern::model
