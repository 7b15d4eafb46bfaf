// SPDX-License-Identifier: Apache-2.0
// Waiting for a device that the recorder cannot time directly. Kokkos' own fencing is turned off,
// because it would also fence host kernels and every region.
#pragma once

#include <cstdint>
#include <string_view>

#include "recorder/kokkos/interface.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::kokkos {

void set_fence_function(FenceFunction fence);
void set_kokkos_version(std::string_view version);

/// Whether kernels with this node detail may still be running when Kokkos reports their end.
bool is_asynchronous(std::uint16_t detail);

/// Whether asynchronous work that this thread starts now is to be waited for.
bool may_fence(const Recording& recording, const CallTree& tree);

/// Waits for all devices. Call it inside `record()`, which hides the fence's own events.
void fence_devices();

}  // namespace quern::recorder::kokkos
