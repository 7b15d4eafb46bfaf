// SPDX-License-Identifier: Apache-2.0
// The vendors of GPUs that the recorder knows. Nothing else in the core names one.
#pragma once

#include <array>

#include "recorder/cuda/vendor.hpp"
#include "recorder/hip/vendor.hpp"

namespace quern::recorder {

inline constexpr std::array vendors{cuda::vendor, hip::vendor};

/// Null if the recorder does not know that back end's vendor.
inline const device::Vendor* vendor_of(format::Backend backend) {
  for (const device::Vendor& vendor : vendors) {
    if (vendor.backend == backend) return &vendor;
  }
  return nullptr;
}

}  // namespace quern::recorder
