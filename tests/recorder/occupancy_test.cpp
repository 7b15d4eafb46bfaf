// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/occupancy.hpp"

#include <gtest/gtest.h>

#include <random>

namespace quern::recorder {
namespace {

using format::Ticks;

struct Owner {
  Ticks* lost_in_all = nullptr;
  void revise(Ticks lost, Ticks /*overlapped*/) const { *lost_in_all += lost; }
};
using Occupancy = device::Occupancy<Owner>;
using Span = Occupancy::Span;

Ticks add(Occupancy& occupancy, std::vector<Span>& spans) {
  std::sort(spans.begin(), spans.end(),
            [](const Span& a, const Span& b) { return a.start < b.start; });
  Ticks idle = 0;
  occupancy.add(spans, [&](Ticks from, Ticks to, std::size_t /*span*/) { idle += to - from; });
  return idle;
}

TEST(Occupancy, ASharedMomentIsDividedEvenly) {
  Occupancy occupancy(0);
  std::vector<Span> spans{{10, 40}, {20, 60}, {70, 70}};
  EXPECT_EQ(add(occupancy, spans), 20U);
  EXPECT_EQ(occupancy.busy(), 50U);
  EXPECT_EQ(occupancy.overlapped(), 20U);
  EXPECT_EQ(spans[0].charged, 10U + 10U);
  EXPECT_EQ(spans[1].charged, 10U + 20U);
}

TEST(Occupancy, RandomWorkAgreesWithCountingEachTick) {
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    std::vector<Span> spans;
    std::vector<int> running(1100);
    for (auto count = random() % 30; count > 0; --count) {
      const Ticks start = random() % 1000;
      spans.push_back({start, start + random() % 100});
      for (Ticks tick = start; tick < spans.back().end; ++tick) ++running[tick];
    }
    const auto ticks_with = [&](int least) {
      return static_cast<Ticks>(std::count_if(running.begin(), running.end(),
                                              [least](int count) { return count >= least; }));
    };
    Occupancy occupancy(0);
    const Ticks idle = add(occupancy, spans);
    Ticks charged = 0;
    for (const Span& span : spans) charged += span.charged;
    ASSERT_EQ(occupancy.busy(), ticks_with(1));
    ASSERT_EQ(occupancy.overlapped(), ticks_with(2));
    ASSERT_EQ(occupancy.busy() + idle, occupancy.until());
    ASSERT_LE(charged, occupancy.busy());
  }
}

TEST(Occupancy, ALongKernelThatArrivesLateFillsEveryGapItCovers) {
  Occupancy occupancy(0);
  Ticks lost = 0;
  for (Ticks start = 0; start < 1'000'000; start += 10) {
    std::vector<Span> brief{{start, start + 2, {&lost}}};
    add(occupancy, brief);
  }
  std::vector<Span> late{{0, 1'000'000}};
  add(occupancy, late);
  EXPECT_EQ(occupancy.busy(), 1'000'000U);
  EXPECT_EQ(late[0].charged, 800'000U + lost);
  EXPECT_GT(lost, 60'000U);
  EXPECT_EQ(occupancy.overlapped(), 200'000U);
}

}  // namespace
}  // namespace quern::recorder
