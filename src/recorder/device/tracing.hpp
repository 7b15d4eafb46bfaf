// SPDX-License-Identifier: Apache-2.0
// Starts a device's module when the program first uses that device, and is the core's end of the
// seam.
#pragma once

#include <atomic>

#include "format/device.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::device {

inline constexpr int no_backend = -1;
inline std::atomic<int> traced_backend{no_backend};

/// For the hot path. It starts nothing.
inline bool is_being_traced(format::Backend backend) {
  return traced_backend.load(std::memory_order_relaxed) == static_cast<int>(backend);
}

/// Whether this back end's work is timed on the device. The first call tries to arrange that, and
/// leaves in the profile why it could not.
bool is_traced(format::Backend backend, Recording& recording, ThreadState& thread);

/// Waits briefly for work that is under way, if there is a tracer, and then times an empty kernel.
void finish(Recording& recording);

/// Stops the tracer, if it runs, so that the program can be its client. Later work is fenced.
void give_way_to_program();

}  // namespace quern::recorder::device
