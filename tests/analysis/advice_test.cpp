// SPDX-License-Identifier: Apache-2.0
#include "analysis/advice/advice.hpp"

#include <gtest/gtest.h>

#include "analysis/causal/causal.hpp"

namespace quern::analysis {
namespace {

using namespace std::literals;

Summary region_b_inside_a(Seconds time_of_b) {
  Summary summary;
  summary.tree.resize(2);
  Path& outer = summary.tree[0];
  Path& inner = summary.tree[1];
  outer.label = outer.name = "A";
  inner.label = inner.name = "B";
  outer.calls = inner.calls = 100;
  outer.total = 1s;
  inner.total = time_of_b;
  inner.parent = PathIndex{0};
  return summary;
}

TEST(Advice, ARegionThatEndsAtOnceMayHaveBeenMeantToOverlap) {
  const std::vector<Advice> advice = advise(region_b_inside_a(100 * 50ns));
  ASSERT_EQ(advice.size(), 1U);
  EXPECT_EQ(advice[0].code, "near-empty-region");
  EXPECT_EQ(advice[0].subject, "B");
}

TEST(Advice, AShortRegionThatDoesWorkIsLeftAlone) {
  EXPECT_TRUE(advise(region_b_inside_a(100 * 5us)).empty());
}

Summary run_of(Seconds duration) {
  Summary summary;
  summary.wall = summary.split.whole = summary.processes.emplace_back().duration = duration;
  summary.split.threads = 1;
  return summary;
}

Path& add_path(Summary& summary, Kind kind, std::string_view label, std::uint64_t calls,
               Seconds total) {
  Path& path = summary.tree.emplace_back();
  path.kind = kind;
  path.label = path.name = label;
  path.calls = calls;
  path.total = path.self = total;
  return path;
}

Kernel& add_kernel(Summary& summary, std::string_view label, std::uint64_t calls, Seconds total) {
  add_path(summary, Kind::parallel_for, label, calls, total);
  Kernel& kernel = summary.kernels.emplace_back();
  kernel.label = kernel.name = label;
  kernel.backend = Backend::openmp;
  kernel.timing.calls = calls;
  kernel.timing.total = kernel.timing.charged = total;
  kernel.timing.median = total / static_cast<double>(calls);
  return kernel;
}

/// Its allocations follow each other. The kernel that zeroes it is the summary's last.
void add_zeroed_view(Summary& summary, std::uint64_t count, std::uint64_t bytes, Seconds setup,
                     Seconds life) {
  Path& path = add_path(summary, Kind::allocation, "v", count, {});
  path.fields = "Host\0v"sv;
  path.bytes = count * bytes;
  Space& space = summary.memory.emplace_back();
  space.name = "Host";
  View& view = space.views.emplace_back();
  view.label = "v";
  view.allocations = count;
  view.allocated_bytes = path.bytes;
  view.most_live_bytes = bytes;
  view.setup = setup * static_cast<double>(count);
  view.lived = life * static_cast<double>(count);
  Kernel& kernel =
      add_kernel(summary, "Kokkos::View::initialization [v] via memset", count, view.setup);
  kernel.origin = Origin::kokkos;
  kernel.view = "v";
}

/// In seconds, or zero if the rule does not fire.
double promise_of(const Summary& summary, std::string_view code) {
  for (const Advice& advice : advise(summary)) {
    if (advice.code == code) return advice.saves.count();
  }
  return 0;
}

TEST(Advice, AViewThatLivesAllRunIsNotZeroedNeedlessly) {
  for (const Seconds length : {Seconds(0.5), Seconds(50)}) {
    Summary summary = run_of(length);
    const auto bytes = static_cast<std::uint64_t>(length.count() * 1e9);
    add_zeroed_view(summary, 1, bytes, 0.2 * length, 0.9 * length);
    EXPECT_EQ(promise_of(summary, "needless-initialisation"), 0);
  }
}

TEST(Advice, AViewThatIsMadeOnceAfterALongSetUpIsNoTemporary) {
  Summary summary = run_of(2s);
  add_zeroed_view(summary, 1, 700'000'000, 300ms, 600ms);
  EXPECT_EQ(promise_of(summary, "needless-initialisation"), 0);
}

TEST(Advice, PageFaultsAreOnlySharedOutIfAKernelFillsTheView) {
  Summary summary = run_of(2s);
  summary.openmp_threads = 2;
  add_zeroed_view(summary, 4, 350'000'000, 250ms, 500ms);
  EXPECT_NEAR(promise_of(summary, "needless-initialisation"), 0.1, 1e-6);  // 1.4 GB at 14 GB/s
  add_kernel(summary, "fill", 4, 400ms);
  EXPECT_NEAR(promise_of(summary, "needless-initialisation"), 0.1 + 0.5, 1e-6);
}

TEST(Advice, ALoopIsNotChargedForTheSetUpThatSharesItsLabel) {
  Summary summary = run_of(1s);
  add_zeroed_view(summary, 200, 1000, 1ms, 2ms);
  EXPECT_NEAR(promise_of(summary, "allocation-in-loop"), 0.2, 0.001);
  summary.kernels.back().timing.median = 20us;
  EXPECT_EQ(promise_of(summary, "allocation-in-loop"), 0);
}

TEST(Advice, KernelsOfDifferentStepsCannotBeFusedThoughNoRegionMarksTheSteps) {
  Summary summary = run_of(20ms);
  summary.openmp_threads = 2;
  add_kernel(summary, "force", 1000, 4ms);
  add_kernel(summary, "move", 1000, 2ms);
  EXPECT_EQ(promise_of(summary, "launch-bound"), 0);
  add_kernel(summary, "row", 5000, 10ms);
  // Four launches of five go, and 15 ns of each were quern's.
  EXPECT_NEAR(promise_of(summary, "launch-bound"), 0.8 * (0.008 - 5000 * 15e-9), 1e-6);
}

TEST(Advice, RareWorkDoesNotHideTheStepsThatALongKernelMarks) {
  Summary summary = run_of(200ms);
  summary.openmp_threads = 2;
  for (const char* label : {"bin", "sort", "list"}) add_kernel(summary, label, 500, 10ms);
  add_kernel(summary, "force", 10'000, 100ms);
  add_kernel(summary, "move", 10'000, 30ms);
  EXPECT_EQ(promise_of(summary, "launch-bound"), 0);
}

TEST(Advice, LaunchesCostOnlyWhileTheGpuWaitsForThem) {
  Summary summary = run_of(1s);
  add_path(summary, Kind::parallel_for, "halo", 50'000, 500ms).device = 50ms;
  EXPECT_EQ(promise_of(summary, "launch-bound"), 0.0);
  summary.device.idle.push_back({PathIndex{0}, "", 200ms});
  EXPECT_NEAR(promise_of(summary, "launch-bound"), 0.2, 0.001);
}

void add_copies(Summary& summary, std::string_view ends, std::uint64_t calls, std::uint64_t bytes) {
  Path& path = add_path(summary, Kind::copy, "copy", calls, static_cast<double>(calls) * 10us);
  path.fields = ends;
  path.bytes = calls * bytes;
}

constexpr auto to_host = "Cuda\0v\0Host\0mirror"sv;
constexpr auto to_device = "Host\0mirror\0Cuda\0v"sv;

TEST(Advice, ACounterThatTheHostReadsMakesNoRoundTrip) {
  for (const std::uint64_t bytes : {4U, 40'000U}) {
    Summary summary = run_of(10ms);
    add_copies(summary, to_host, 150, bytes);
    add_copies(summary, to_device, 150, bytes);
    EXPECT_NEAR(promise_of(summary, "round-trip"), bytes == 4 ? 0 : 0.003, 1e-6);
  }
}

TEST(Advice, TinyCopiesBetweenManyKernelsCannotBeJoined) {
  Summary summary = run_of(1s);
  add_copies(summary, to_host, 10'000, 4);
  add_kernel(summary, "move", 1000, 100ms);
  EXPECT_NEAR(promise_of(summary, "tiny-copies"), 0.09, 1e-6);
  for (const char* label : {"sort", "collide"}) add_kernel(summary, label, 1000, 100ms);
  EXPECT_EQ(promise_of(summary, "tiny-copies"), 0);
}

Summary run_with_a_slowing_kernel() {
  Summary summary = run_of(10s);
  Timing& timing = add_kernel(summary, "force", 100, 9s).timing;
  timing.early = 30ms;
  timing.drift = 3;
  return summary;
}

TEST(Advice, WaitingForACpuIsNoSlowingOfAKernel) {
  Summary summary = run_with_a_slowing_kernel();
  EXPECT_NEAR(promise_of(summary, "slowing-kernel"), 6, 1e-6);
  EXPECT_EQ(advise(summary).at(0).gain.substr(0, 5), "up to");
  summary.processes[0].resources.cpu_wait = 6s;
  EXPECT_EQ(promise_of(summary, "slowing-kernel"), 0);
}

TEST(Advice, KokkosOwnKernelsMayGrowWithTheirViews) {
  Summary summary = run_with_a_slowing_kernel();
  summary.kernels[0].origin = Origin::kokkos;
  EXPECT_EQ(promise_of(summary, "slowing-kernel"), 0);
}

TEST(Advice, TheMomentsBetweenShortKernelsAreNoSerialWork) {
  for (const std::uint64_t launches : {100U, 200'000U}) {
    Summary summary = run_of(1s);
    summary.openmp_threads = 2;
    summary.split.outside_regions = 400ms;
    add_kernel(summary, "k", launches, 600ms);
    EXPECT_NEAR(promise_of(summary, "serial-time"), launches == 100 ? 0.2 : 0, 0.001);
  }
}

TEST(Advice, WaitingForACpuIsNoImbalanceOfWork) {
  Summary summary = run_of(8s);
  summary.processes[0].rank = 1;
  summary.job.ranks.resize(2);
  summary.job.ranks[1].span = 4s;
  summary.job.efficiency = Efficiency{0.75, 1};
  add_path(summary, Kind::region, "force", 2, 6s).ranks = {2s, 3s, 4s, 1};
  EXPECT_NEAR(promise_of(summary, "rank-imbalance"), 2, 1e-6);
  summary.processes[0].resources.cpu_wait = 2s;
  EXPECT_EQ(promise_of(summary, "rank-imbalance"), 0);
}

TEST(Advice, NoTimeIsPromisedFromARunThatExperimentsPaused) {
  Summary summary = run_with_a_slowing_kernel();
  summary.causal = std::make_shared<Causal>();
  EXPECT_GT(promise_of(summary, "slowing-kernel"), 0);
  summary.causal->has_paused = true;
  EXPECT_EQ(promise_of(summary, "slowing-kernel"), 0);
}

}  // namespace
}  // namespace quern::analysis
