// SPDX-License-Identifier: Apache-2.0
// Reads one profile. It trusts no byte: the file may be cut short, damaged or still being written.
#pragma once

#include <optional>

#include "model/manifest.hpp"
#include "model/process.hpp"

namespace quern::model {

/// The manifest may know when a killed process ended. With `most_samples`, a sketch has only so
/// many of its samples, and no histogram. Throws UnreadableFile if nothing can be saved, or Error
/// for a newer format.
Process read_profile(const File& file, const std::optional<Manifest>& manifest = {},
                     std::optional<std::size_t> most_samples = {});

}  // namespace quern::model
