// SPDX-License-Identifier: Apache-2.0
// Waits for a device without ever holding the program for good.
//
// A kernel may wait for one that the program has not launched yet, and the runtimes have no fence
// with a time limit. So a thread of the recorder's does the waiting, and the program's thread gives
// up on it at the limit. After that nothing is fenced.
#pragma once

#include "format/device.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::device {

/// For a backend that `has_runtime`.
bool can_fence();

/// Returns when the calling thread's device had no more work, as nearly as is known.
Ticks fence(format::Backend backend, Recording& recording);

}  // namespace quern::recorder::device
