// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/skew.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace quern::recorder::device {
namespace {

using format::Ticks;
constexpr std::uint64_t nanoseconds = 1'000'000'000;

// A step of 400 µs launches two kernels: one finds the device idle, and one queues behind it. The
// device's clock drifts for four seconds, and is right from then on, as on an H100.
TEST(Skew, WorkFollowsItsLaunchWhicheverWayTheClockDrifts) {
  for (const double drift : {-31e-6, 0.0, 27e-6}) {
    std::mt19937 random(1);
    Skew skew(nanoseconds);
    int far_off = 0;
    for (Ticks launch = nanoseconds; launch < 6 * nanoseconds; launch += 400'000) {
      const auto age = static_cast<double>(launch - nanoseconds);
      const Ticks true_start = launch + 4000 + random() % 4000;
      Ticks start = true_start + static_cast<Ticks>(std::llround(age < 4e9 ? drift * age : 0));
      Ticks end = start + 100'000;
      Ticks next_start = end + 2000;
      Ticks next_end = next_start + 100'000;
      skew.correct(start, end, launch);
      skew.correct(next_start, next_end, launch + 8000);

      ASSERT_GT(start, launch);
      ASSERT_EQ(end - start, 100'000U);
      ASSERT_EQ(next_start - end, 2000U);
      ASSERT_TRUE(drift != 0 || start == true_start);
      far_off += std::max(start, true_start) - std::min(start, true_start) > 7000 ? 1 : 0;
    }
    EXPECT_LE(far_off, 16) << "only while it learns of the calibration; drift " << drift;
  }
}

TEST(Skew, WorkThatWaitedLongIsLeftWhereItWas) {
  Skew skew(nanoseconds);
  for (Ticks launch = nanoseconds; launch < 2 * nanoseconds; launch += 10'000'000) {
    Ticks start = launch + 3'000'000;
    Ticks end = start + 1000;
    skew.correct(start, end, launch);
    ASSERT_EQ(start, launch + 3'000'000);
  }
}

}  // namespace
}  // namespace quern::recorder::device
