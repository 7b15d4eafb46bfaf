// SPDX-License-Identifier: Apache-2.0
// What a card can hold and do, from the driver's attributes.
#pragma once

#include "format/profile.hpp"

namespace quern::recorder::cuda {

format::DeviceLimits limits_of(void* driver, std::uint32_t device);

}  // namespace quern::recorder::cuda
