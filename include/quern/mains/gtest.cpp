// SPDX-License-Identifier: Apache-2.0
// quern::gtest_main: runs GoogleTest's tests in a recorded Kokkos, each as a region.
#include <gtest/gtest.h>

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

/// For the child of a death test, which tells its listeners nothing.
class KokkosStarter : public testing::Environment {
 public:
  explicit KokkosStarter(RecordedKokkos& kokkos) : kokkos_(kokkos) {}
  void SetUp() override { kokkos_.start(); }

 private:
  RecordedKokkos& kokkos_;
};

}  // namespace quern::detail

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  quern::detail::RecordedKokkos kokkos(argc, argv);

  testing::AddGlobalTestEnvironment(new quern::detail::KokkosStarter(kokkos));
  testing::UnitTest::GetInstance()->listeners().Append(new quern::detail::TestsAsRegions(kokkos));
  return RUN_ALL_TESTS();
}
