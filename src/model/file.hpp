// SPDX-License-Identifier: Apache-2.0
// What reading a manifest and reading a profile have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

namespace quern::model {

/// At most the first `most_bytes` of a regular file. Throws UnreadableFile.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// Throws Error if this build cannot read that version of the format.
void refuse_newer_format(const std::filesystem::path& path, std::uint64_t version);

}  // namespace quern::model
