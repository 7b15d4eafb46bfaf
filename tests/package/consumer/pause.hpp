// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <string>

/// A kernel that takes 100 µs, or as many as PAUSE_US says.
inline void pause_in(const std::string& label) {
  const char* chosen = std::getenv("PAUSE_US");
  const double seconds = 1e-6 * (chosen != nullptr ? std::stod(chosen) : 100);
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 1),
                       [seconds](int) {
                         for (const Kokkos::Timer timer; timer.seconds() < seconds;) {
                         }
                       });
}
