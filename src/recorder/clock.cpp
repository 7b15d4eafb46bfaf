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

// AArch64 may read its counter long before the instructions that come earlier have run.
Ticks read_cycle_counter_in_order() {
#if defined(__aarch64__)
  asm volatile("isb" : : : "memory");
#endif
  return read_cycle_counter();
}

}  // namespace

Moment Moment::now() {
  return by(read_cycle_counter_in_order, [] { return read_nanoseconds(CLOCK_MONOTONIC); });
}

Clock::Clock(Moment origin, bool prefer_cycle_counter)
    : origin_(origin), counts_cycles_(prefer_cycle_counter && cycle_counter_is_invariant()) {}

std::uint64_t Clock::measure_ticks_per_second() const {
  if (!counts_cycles_) return 1'000'000'000;
  for (;;) {
    if (const auto rate = ticks_per_second_between(origin_, Moment::now())) return *rate;
  }
}

}  // namespace quern::recorder
