// SPDX-License-Identifier: Apache-2.0
// quern::gtest_main: runs GoogleTest's tests in a recorded Kokkos, each as a region.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "quern/mains/recorded_kokkos.hpp"

namespace quern::detail {

class TestsAsRegions : public testing::EmptyTestEventListener {
 public:
  explicit TestsAsRegions(RecordedKokkos& kokkos) : kokkos_(kokkos) {}

  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override { kokkos_.start(); }

  void OnTestStart(const testing::TestInfo& test) override {
    Kokkos::Profiling::pushRegion(std::string(test.test_suite_name()) + "." + test.name());
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override { Kokkos::Profiling::popRegion(); }

 private:
  RecordedKokkos& kokkos_;
};

inline bool is_child_of_death_test(int argc, char** argv) {
  return std::any_of(argv, argv + argc, [](const std::string& word) {
    return word.rfind("--gtest_internal_run_death_test=", 0) == 0;
  });
}

}  // namespace quern::detail

int main(int argc, char** argv) {
  const bool is_child = quern::detail::is_child_of_death_test(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  quern::detail::RecordedKokkos kokkos(argc, argv);
  if (is_child) kokkos.start();  // it tells its listeners nothing
  testing::UnitTest::GetInstance()->listeners().Append(new quern::detail::TestsAsRegions(kokkos));
  return RUN_ALL_TESTS();
}
