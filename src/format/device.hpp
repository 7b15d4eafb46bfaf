// SPDX-License-Identifier: Apache-2.0
// Kokkos' device ids. A node's `detail` keeps an id's back end and device number, but not its
// instance: a program may make new instances without end.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace quern::format {

/// Numbered as Kokkos numbers them.
enum class Backend : std::uint8_t {
  serial,
  openmp,
  cuda,
  hip,
  openmp_target,
  hpx,
  threads,
  sycl,
  openacc,
};

constexpr std::string_view name_of(Backend backend) {
  constexpr std::array<std::string_view, 9> names{
      "Serial", "OpenMP", "Cuda", "HIP", "OpenMPTarget", "HPX", "Threads", "SYCL", "OpenACC"};
  const auto index = static_cast<std::size_t>(backend);
  return index < names.size() ? names[index] : "Unknown";
}

/// Whether a kernel has finished when Kokkos reports its end.
constexpr bool is_synchronous(Backend backend) {
  return backend == Backend::serial || backend == Backend::openmp || backend == Backend::threads;
}

/// The device that a memory space belongs to, or Serial for the host's own.
constexpr Backend backend_of_space(std::string_view space) {
  for (const Backend backend :
       {Backend::cuda, Backend::hip, Backend::sycl, Backend::openmp_target, Backend::openacc}) {
    if (space.substr(0, name_of(backend).size()) == name_of(backend)) return backend;
  }
  return Backend::serial;
}

/// Whether a copy to or from this memory space may still be running when Kokkos reports its end.
constexpr bool is_device_space(std::string_view space) {
  return !is_synchronous(backend_of_space(space));
}

/// The back end in the high 8 of 15 bits, then the device number.
constexpr std::uint16_t detail_of(std::uint32_t device_id) {
  return static_cast<std::uint16_t>(device_id >> 17U);
}

/// A fence's id has no device number: those bits belong to its instance.
constexpr std::uint16_t fence_detail_of(std::uint32_t device_id) {
  return detail_of(device_id & 0xFF000000U);
}

/// Kokkos 3.6.0 put the back end where the others put the device number, of which Serial has none.
constexpr Backend backend_of(std::uint16_t detail) {
  return static_cast<Backend>(detail >> 7U != 0 ? detail >> 7U : detail);
}

}  // namespace quern::format
