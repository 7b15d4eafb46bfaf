// SPDX-License-Identifier: Apache-2.0
// Keeps the recorder preloaded in a child whose parent has set LD_PRELOAD anew, and keeps it out of
// one that could not load it, as after chroot.
//
// The child finds LD_PRELOAD as its parent set it. A program that starts itself again until that
// variable is right would otherwise never stop.
#pragma once

#include <array>

#include "recorder/loader/substitute.hpp"

namespace quern::recorder::loader {

/// Whether LD_PRELOAD loaded the recorder into this process.
bool is_preloaded();

std::array<Substitute, 12> child_substitutes();

}  // namespace quern::recorder::loader
