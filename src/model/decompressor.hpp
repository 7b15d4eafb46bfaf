// SPDX-License-Identifier: Apache-2.0
// The bytes within a file that zstd compressed. Whatever fails throws Error, with the reason alone.
#pragma once

#include <cstddef>
#include <functional>

#include "model/extent.hpp"

namespace quern::model {

/// Fills as much of the buffer as there is left, and says how much that was.
using Decompressor = std::function<std::size_t(char* buffer, std::size_t bytes)>;

Decompressor decompress(Extent file);

}  // namespace quern::model
