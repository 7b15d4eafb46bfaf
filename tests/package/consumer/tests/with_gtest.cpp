// SPDX-License-Identifier: Apache-2.0
#include <gtest/gtest.h>

#include "../pause.hpp"

class NeedsKokkos : public testing::Environment {
  void SetUp() override {
    if (!Kokkos::is_initialized()) std::abort();
  }
};
const auto* const environment = testing::AddGlobalTestEnvironment(new NeedsKokkos);

TEST(Solver, Dies) {  // NOLINT(readability-function-cognitive-complexity): the macro's
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(7), testing::ExitedWithCode(7), "");
}

TEST(Solver, Starts) {
  pause_in("first");
  EXPECT_TRUE(Kokkos::is_initialized());
}

TEST(Solver, HasNoPauseSet) {
  pause_in("second");
  EXPECT_EQ(std::getenv("PAUSE_US"), nullptr);
}
