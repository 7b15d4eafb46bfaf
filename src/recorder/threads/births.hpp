// SPDX-License-Identifier: Apache-2.0
// What the wrappers of the thread modules share.
#pragma once

#include "recorder/threads/module.hpp"

namespace quern::recorder::threads {

extern Module module;

/// Null if nobody listens, or if `caller` is in the OpenMP runtime: a team counts as one thread.
const Hooks* hooks_for(const void* caller) noexcept;

}  // namespace quern::recorder::threads
