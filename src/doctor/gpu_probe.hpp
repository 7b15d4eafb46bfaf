// SPDX-License-Identifier: Apache-2.0
// The program that `quern doctor --gpu` records. It sends the recorder the events that Kokkos
// would, around GPU work of known length. It is a process of its own, since a driver may crash or
// hang.
#pragma once

#include <array>
#include <chrono>
#include <string>
#include <vector>

namespace quern::doctor::probe {

/// The command's first argument, to run the probe. The others are libraries for the GpuRuntime.
inline constexpr const char* flag = "--gpu-probe";

struct Spin {
  const char* label;
  std::chrono::microseconds length;
};
inline constexpr std::array spins{Spin{"100 µs", std::chrono::microseconds(100)},
                                  Spin{"1 ms", std::chrono::milliseconds(1)},
                                  Spin{"10 ms", std::chrono::milliseconds(10)}};
inline constexpr std::size_t calls_of_a_spin = 9;
inline constexpr std::size_t copy_bytes = std::size_t{16} << 20U;
inline constexpr unsigned limit_s = 60;

// What it leaves in the run's metadata.
inline constexpr const char* gpu_key = "gpu";
inline constexpr const char* launch_key = "launch";  ///< the seconds for each of many empty kernels
inline constexpr const char* failure_key = "failure";

/// Returns the exit status.
int run(const std::vector<std::string>& libraries);

}  // namespace quern::doctor::probe
