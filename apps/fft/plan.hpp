// SPDX-License-Identifier: Apache-2.0
// The seam to an FFT library. Each plan_*.cpp fills it, and knows nothing of Kokkos.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace fft {

enum class Kind : std::uint8_t { forward, inverse, real, inverse_real };

/// Out of place and not normalised. The spectrum of real data has n/2 + 1 entries along the last
/// extent. An inverse_real transform may overwrite its input.
struct Problem {
  Kind kind = Kind::forward;
  bool is_double = true;
  std::vector<int> extents;  ///< of the signal; the last one is contiguous
  void* in = nullptr;
  void* out = nullptr;
  int threads = 1;           ///< on the host
  void* stream = nullptr;    ///< on a device
  bool tries_plans = false;  ///< where the library can; that overwrites both arrays
};

/// Starts one transform. It owns the library's plan.
using Plan = std::function<void()>;

/// Throws std::runtime_error if the library refuses.
Plan make_plan(const Problem& problem);

/// With its version.
std::string library_name();

}  // namespace fft
