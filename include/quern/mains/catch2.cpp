// SPDX-License-Identifier: Apache-2.0
// quern::catch2_main: runs the test cases of Catch2 2 or 3 in a recorded Kokkos, each as a region.
#if defined(QUERN_CATCH2_IS_A_HEADER) || !__has_include(<catch2/catch_session.hpp>)
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using QuernListenerBase = Catch::TestEventListenerBase;
#else
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using QuernListenerBase = Catch::EventListenerBase;
#endif

#include "quern/mains/recorded_kokkos.hpp"

namespace {

quern::detail::RecordedKokkos* recorded_kokkos = nullptr;

class TestCasesAsRegions : public QuernListenerBase {
 public:
  using QuernListenerBase::QuernListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override { recorded_kokkos->start(); }
  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    Kokkos::Profiling::pushRegion(test.name);
  }
  void testCaseEnded(const Catch::TestCaseStats& /*test*/) override {
    Kokkos::Profiling::popRegion();
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(TestCasesAsRegions)

int main(int argc, char** argv) {
  quern::detail::RecordedKokkos kokkos(argc, argv);
  recorded_kokkos = &kokkos;
  return Catch::Session().run(argc, argv);
}
