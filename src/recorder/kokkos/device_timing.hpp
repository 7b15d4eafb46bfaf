// SPDX-License-Identifier: Apache-2.0
// Chooses how work on a device is timed: by a tracer where one can be had, else by waiting for the
// device. Kokkos' own fencing is always off, because it would also fence host kernels and regions.
#pragma once

#include <cstdint>
#include <string_view>

#include "recorder/kokkos/interface.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::kokkos {

void set_fence_function(FenceFunction fence);

// For work that this thread starts now, these give node_flag::traced, node_flag::fenced, or zero
// if the host's clock is to time it as it is.
std::uint8_t timing_of_kernel(std::uint16_t detail, Recording& recording, ThreadState& thread);
std::uint8_t timing_of_copy(std::string_view from_space, std::string_view to_space,
                            Recording& recording, ThreadState& thread);

/// For work that is timed by fences. Returns when the device had finished it. Call it inside
/// `record()`, which hides the fence's own events.
Ticks fence_devices(Recording& recording);

}  // namespace quern::recorder::kokkos
