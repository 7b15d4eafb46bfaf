// SPDX-License-Identifier: Apache-2.0
// The recorder's clock: the cycle counter where it ticks evenly on all cores, else
// CLOCK_MONOTONIC. Both are read without a system call.
#pragma once

#include <cstdint>
#include <ctime>

#include "format/profile.hpp"

namespace quern::recorder {

using format::Ticks;

inline std::int64_t read_nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline Ticks read_cycle_counter() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  Ticks ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return static_cast<Ticks>(read_nanoseconds(CLOCK_MONOTONIC));
#endif
}

/// One moment by both clocks.
struct Moment {
  Ticks cycles = 0;
  std::int64_t monotonic_ns = 0;
  Ticks doubt_cycles = 0;  ///< how far apart the two readings may be

  static Moment now();
};

class Clock {
 public:
  /// `origin` is an earlier moment, from which the counter's rate is measured.
  Clock(Moment origin, bool prefer_cycle_counter);

  [[nodiscard]] Ticks now() const {
    return counts_cycles_ ? read_cycle_counter()
                          : static_cast<Ticks>(read_nanoseconds(CLOCK_MONOTONIC));
  }
  [[nodiscard]] Ticks origin() const {
    return counts_cycles_ ? origin_.cycles : static_cast<Ticks>(origin_.monotonic_ns);
  }
  [[nodiscard]] bool counts_cycles() const { return counts_cycles_; }

  /// Good to 0.05% at once, which may take a spin of up to a millisecond, and better later.
  [[nodiscard]] std::uint64_t measure_ticks_per_second() const;

 private:
  Moment origin_;
  bool counts_cycles_;
};

}  // namespace quern::recorder
