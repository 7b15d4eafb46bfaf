// SPDX-License-Identifier: Apache-2.0
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "../pause.hpp"

TEST_CASE("it starts") {
  pause_in("first");
  CHECK(Kokkos::is_initialized());
}

TEST_CASE("no pause is set") {
  pause_in("second");
  CHECK_FALSE(std::getenv("PAUSE_US"));
}
