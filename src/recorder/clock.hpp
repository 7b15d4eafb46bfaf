// SPDX-License-Identifier: Apache-2.0
// The recorder's clock: the cycle counter where it ticks evenly on all cores, else
// CLOCK_MONOTONIC. Both are read without a system call.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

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

  /// The same by any two clocks.
  template <typename ReadCycles, typename ReadNanoseconds>
  static Moment by(ReadCycles read_cycles, ReadNanoseconds read_ns) {
    Moment best;
    // The first try pays for cold caches, and any one may be interrupted.
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Ticks before = read_cycles();
      const std::int64_t ns = read_ns();
      // A counter may stand still for tens of nanoseconds, and then leap by as many ticks.
      Ticks after = read_cycles();
      for (int left = 1000; after == before && left > 0; --left) after = read_cycles();
      const Ticks width = after - before + 1;
      if (attempt == 0 || width < best.doubt_cycles) best = {before + width / 2, ns, width};
    }
    return best;
  }
};

/// Good to 0.05%, or else nothing until a millisecond has passed.
inline std::optional<std::uint64_t> ticks_per_second_between(Moment origin, Moment end) {
  constexpr std::int64_t longest_wait_ns = 1'000'000;
  const Ticks cycles = end.cycles - origin.cycles;
  const std::int64_t elapsed_ns = end.monotonic_ns - origin.monotonic_ns;
  const bool precise = cycles > 1000 * (end.doubt_cycles + origin.doubt_cycles);
  if (elapsed_ns <= (precise ? 0 : longest_wait_ns)) return std::nullopt;
  // Integers only: the program may trap floating-point exceptions.
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(cycles) * 1'000'000'000 /
                                    static_cast<std::uint64_t>(elapsed_ns));
}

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
