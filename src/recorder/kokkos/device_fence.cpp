// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/device_fence.hpp"

#include <atomic>

#include "format/device.hpp"

namespace quern::recorder::kokkos {
namespace {

std::atomic<FenceFunction> fence_function{nullptr};
std::atomic<bool> shifted_ids{false};

}  // namespace

void set_fence_function(FenceFunction fence) { fence_function = fence; }

void set_kokkos_version(std::string_view version) {
  shifted_ids = version == format::kokkos_with_shifted_ids;
}

bool is_asynchronous(std::uint16_t detail) {
  return !format::is_synchronous(format::backend_of(detail, shifted_ids));
}

bool may_fence(const Recording& recording, const CallTree& tree) {
  // The fence is global. Inside a host kernel it would wait for that kernel's own lock.
  const auto is_host_kernel = [](const format::Node& node) {
    return format::is_kernel(node.kind) && !is_asynchronous(node.detail);
  };
  return recording.settings().fence_devices && fence_function != nullptr &&
         tree.innermost(is_host_kernel) == nullptr;
}

void fence_devices() {
  if (const FenceFunction fence = fence_function) fence(0);
}

}  // namespace quern::recorder::kokkos
