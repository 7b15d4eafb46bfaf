// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/limits.hpp"

#include "recorder/cuda/driver.hpp"

namespace quern::recorder::cuda {

format::DeviceLimits limits_of(void* driver, std::uint32_t device) {
  const auto value_of = [&](CUdevice_attribute attribute) {
    int value = 0;
    call_driver<decltype(cuDeviceGetAttribute)>(driver, "cuDeviceGetAttribute", &value, attribute,
                                                static_cast<CUdevice>(device));
    return static_cast<std::uint32_t>(value);
  };
  const std::uint32_t processors = value_of(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const std::uint32_t capability = 10 * value_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                   value_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const double lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
  // A multiply-add counts as two operations, and the memory moves data twice in a cycle.
  const double float_flops =
      2 * lanes * processors * 1e3 * value_of(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  const double memory_bits = 2e3 * value_of(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                             value_of(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  const std::uint32_t ratio = value_of(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  return {processors,
          value_of(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
          value_of(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          value_of(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
          value_of(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
          value_of(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          value_of(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
          value_of(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          memory_bits / 8,
          ratio != 0 ? float_flops / ratio : 0,
          float_flops};
}

}  // namespace quern::recorder::cuda
