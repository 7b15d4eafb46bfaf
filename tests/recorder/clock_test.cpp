// SPDX-License-Identifier: Apache-2.0
#include "recorder/clock.hpp"

#include <gtest/gtest.h>

namespace quern::recorder {
namespace {

// Its counter leaps by `ticks` every `period_ns`. Its other clock is finer, and quick to read.
struct CoarseMachine {
  std::int64_t period_ns;
  Ticks ticks;
  std::int64_t now_ns;

  Moment moment() {
    return Moment::by([this] { return static_cast<Ticks>((now_ns += 2) / period_ns) * ticks; },
                      [this] { return now_ns += 5; });
  }
};

TEST(Clock, TheRateOfACoarseCounterIsRightAtOnce) {
  // Ampere Altra, A64FX and Grace.
  for (const auto& [period_ns, ticks] : {std::pair{40, 1U}, {10, 1U}, {32, 32U}}) {
    for (std::int64_t phase_ns = 0; phase_ns < period_ns; ++phase_ns) {
      CoarseMachine machine{period_ns, ticks, 1'000'000 + phase_ns};
      const Moment origin = machine.moment();
      std::optional<std::uint64_t> rate;
      while (!rate) rate = ticks_per_second_between(origin, machine.moment());
      ASSERT_NEAR(static_cast<double>(*rate) / (1e9 * ticks / period_ns), 1, 0.0005) << period_ns;
      ASSERT_LT(machine.now_ns - origin.monotonic_ns, 200'000);
    }
  }
}

}  // namespace
}  // namespace quern::recorder
