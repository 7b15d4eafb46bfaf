// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/device_timing.hpp"

#include <atomic>

#include "format/device.hpp"
#include "recorder/device/fence.hpp"
#include "recorder/device/runtimes.hpp"
#include "recorder/device/tracing.hpp"

namespace quern::recorder::kokkos {
namespace {

std::atomic<FenceFunction> fence_function{nullptr};

// Kokkos allows one kind of GPU in a program.
std::atomic<format::Backend> fenced_backend{format::Backend::serial};

bool is_host_kernel(const format::Node& node) {
  return format::is_kernel(node.kind) && format::is_synchronous(format::backend_of(node.detail));
}

// Kokkos' own fence also waits for the host's kernels, and this thread may be a worker of one.
bool can_fence(format::Backend backend, Recording& recording) {
  if (fence_function == nullptr) return false;
  return device::has_runtime(backend) ? device::can_fence()
                                      : !recording.is_any_thread_inside(is_host_kernel);
}

std::uint8_t timing_on(format::Backend backend, Recording& recording, ThreadState& thread) {
  if (format::is_synchronous(backend)) return 0;
  if (device::is_traced(backend, recording, thread)) return format::node_flag::traced;
  if (recording.settings().gpu == GpuTiming::launch || recording.settings().is_for_site ||
      !can_fence(backend, recording))
    return 0;
  fenced_backend = backend;
  return format::node_flag::fenced;
}

}  // namespace

void set_fence_function(FenceFunction fence) { fence_function = fence; }

std::uint8_t timing_of_kernel(std::uint16_t detail, Recording& recording, ThreadState& thread) {
  return timing_on(format::backend_of(detail), recording, thread);
}

std::uint8_t timing_of_copy(std::string_view from_space, std::string_view to_space,
                            Recording& recording, ThreadState& thread) {
  return timing_on(
      format::backend_of_space(format::is_device_space(from_space) ? from_space : to_space),
      recording, thread);
}

Ticks fence_devices(Recording& recording) {
  const FenceFunction fence_kokkos = fence_function;
  if (fence_kokkos == nullptr) return recording.now();
  if (device::has_runtime(fenced_backend)) return device::fence(fenced_backend, recording);
  fence_kokkos(0);
  return recording.now();
}

}  // namespace quern::recorder::kokkos
