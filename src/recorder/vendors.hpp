// SPDX-License-Identifier: Apache-2.0
// The vendors of GPUs that the recorder knows. Nothing else in the core names one.
#pragma once

#include <array>
#include <cstddef>

#include "recorder/cuda/vendor.hpp"
#include "recorder/hip/vendor.hpp"

namespace quern::recorder {

inline constexpr std::array vendors{cuda::vendor, hip::vendor};

/// Null if quern has no tracer for that back end. The hot path asks this, so the table is unrolled
/// into comparisons with constants.
template <std::size_t index = 0>
constexpr const device::Vendor* vendor_that_traces([[maybe_unused]] format::Backend backend) {
  if constexpr (index == vendors.size()) {
    return nullptr;
  } else {
    constexpr format::Backend its_backend = vendors[index].backend;
    constexpr bool has_module = !vendors[index].tracer.module_file.empty();
    return has_module && backend == its_backend ? &vendors[index]
                                                : vendor_that_traces<index + 1>(backend);
  }
}

}  // namespace quern::recorder
