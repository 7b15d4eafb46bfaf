// SPDX-License-Identifier: Apache-2.0
// Writes a file in one go, and leaves no part of it behind if that fails.
#pragma once

#include <filesystem>
#include <string_view>

namespace quern::launch {

/// Returns an errno or zero. It fails if the file exists, even as a link.
int create_file(const std::filesystem::path& path, std::string_view contents);

/// Gives a file new contents, or leaves it as it was and throws std::system_error. If the host
/// dies meanwhile, it has the old contents or the new.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace quern::launch
