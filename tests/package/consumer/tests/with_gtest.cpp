// SPDX-License-Identifier: Apache-2.0
#include <gtest/gtest.h>

#include "../pause.hpp"

TEST(Solver, Starts) {
  pause_in("first");
  EXPECT_TRUE(Kokkos::is_initialized());
}

TEST(Solver, HasNoPauseSet) {
  pause_in("second");
  EXPECT_EQ(std::getenv("PAUSE_US"), nullptr);
}
