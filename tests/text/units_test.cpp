// SPDX-License-Identifier: Apache-2.0
#include "text/units.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace quern {
namespace {

using namespace std::chrono_literals;

TEST(Units, RoundingNeverGivesAFourthDigit) {
  EXPECT_EQ(time_text(999ns), "999 ns");
  EXPECT_EQ(time_text(999'600ns), "1.00 ms");
  EXPECT_EQ(time_text(9'996us), "10.0 ms");
  EXPECT_EQ(time_text(2h), "7200 s");
  EXPECT_EQ(size_text(1023), "1.00 KiB");
  EXPECT_EQ(size_text(std::uint64_t{212} << 20U), "212 MiB");
}

TEST(Units, BandwidthIsDecimal) { EXPECT_EQ(bandwidth_text(3'000'000'000, 2s), "1.50 GB/s"); }

TEST(Units, CountsAreGrouped) {
  EXPECT_EQ(count_text(1'234'567), "1,234,567");
  EXPECT_EQ(count_text(1, "process|processes"), "1 process");
  EXPECT_EQ(count_text(1000, "process|processes"), "1,000 processes");
}

TEST(Units, APartOfNothingIsNothing) {
  EXPECT_EQ(share_text(std::nan("")), "0%");
  EXPECT_EQ(bar(std::nan(""), 10), "");
}

}  // namespace
}  // namespace quern
