// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/device_timing.hpp"

#include <atomic>

#include "format/device.hpp"
#include "recorder/device/tracing.hpp"

namespace quern::recorder::kokkos {
namespace {

std::atomic<FenceFunction> fence_function{nullptr};

std::uint8_t timing_on(format::Backend backend, Recording& recording, Lane& lane) {
  if (format::is_synchronous(backend)) return 0;
  if (device::is_traced(backend, recording, lane)) return format::node_flag::traced;
  // The fence is global. Inside a host kernel it would wait for that kernel's own lock.
  const auto is_host_kernel = [](const format::Node& node) {
    return format::is_kernel(node.kind) && format::is_synchronous(format::backend_of(node.detail));
  };
  const bool may_fence = recording.settings().fence_devices && fence_function != nullptr &&
                         lane.tree.innermost(is_host_kernel) == nullptr;
  return may_fence ? format::node_flag::fenced : 0;
}

}  // namespace

void set_fence_function(FenceFunction fence) { fence_function = fence; }

std::uint8_t timing_of_kernel(std::uint16_t detail, Recording& recording, Lane& lane) {
  return timing_on(format::backend_of(detail), recording, lane);
}

std::uint8_t timing_of_copy(std::string_view from_space, std::string_view to_space,
                            Recording& recording, Lane& lane) {
  return timing_on(
      format::backend_of_space(format::is_device_space(from_space) ? from_space : to_space),
      recording, lane);
}

void fence_devices() {
  if (const FenceFunction fence = fence_function) fence(0);
}

}  // namespace quern::recorder::kokkos
