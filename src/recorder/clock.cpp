// SPDX-License-Identifier: Apache-2.0
#include "recorder/clock.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <string>

#include "recorder/io.hpp"

namespace quern::recorder {
namespace {

bool cycle_counter_is_invariant() {
#if defined(__x86_64__)
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  constexpr unsigned power_management_leaf = 0x80000007;
  constexpr unsigned invariant_bit = 1U << 8U;
  if (__get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx) == 0) return false;
  // The kernel withdraws the counter from this list when it finds that cores disagree.
  const std::string sources =
      read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource");
  return (edx & invariant_bit) != 0 &&
         (sources.empty() || sources.find("tsc") != std::string::npos);
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

}  // namespace

Moment Moment::now() {
  Moment best;
  // The first try pays for cold caches, and any one may be interrupted.
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Ticks before = read_cycle_counter();
    const std::int64_t monotonic_ns = read_nanoseconds(CLOCK_MONOTONIC);
    const Ticks width = read_cycle_counter() - before + 1;
    if (attempt == 0 || width < best.doubt_cycles) best = {before + width / 2, monotonic_ns, width};
  }
  return best;
}

Clock::Clock(Moment origin, bool prefer_cycle_counter)
    : origin_(origin), counts_cycles_(prefer_cycle_counter && cycle_counter_is_invariant()) {}

std::uint64_t Clock::measure_ticks_per_second() const {
  constexpr std::uint64_t ns_per_second = 1'000'000'000;
  constexpr std::int64_t longest_spin_ns = 1'000'000;
  if (!counts_cycles_) return ns_per_second;
  for (;;) {
    const Moment end = Moment::now();
    const Ticks cycles = end.cycles - origin_.cycles;
    const std::int64_t elapsed_ns = end.monotonic_ns - origin_.monotonic_ns;
    const bool precise = cycles > 1000 * (end.doubt_cycles + origin_.doubt_cycles);
    if (elapsed_ns > longest_spin_ns || (precise && elapsed_ns > 0)) {
      // Integers only: the program may trap floating-point exceptions.
      return static_cast<std::uint64_t>(static_cast<__uint128_t>(cycles) * ns_per_second /
                                        static_cast<std::uint64_t>(elapsed_ns));
    }
  }
}

}  // namespace quern::recorder
