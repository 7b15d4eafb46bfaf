// SPDX-License-Identifier: Apache-2.0
// A profile's bytes as they may be shown or passed on: the fullest copy that this host has, with no
// credential among its metadata.
#pragma once

#include <string>

#include "model/file.hpp"

namespace quern::model {

/// Throws UnreadableFile.
std::string read_profile_bytes(const File& file);

}  // namespace quern::model
