// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/clocks.hpp"

#include <gtest/gtest.h>

#include <random>

namespace quern::analysis::waits {
namespace {

constexpr Time second = 1'000'000'000;

/// Messages of 1 to 50 µs between random processes, over 100 s, read by clocks that are off.
std::vector<Precedence> random_traffic(std::mt19937_64& random,
                                       const std::vector<ClockFit>& clocks) {
  std::vector<Precedence> messages;
  for (int message = 0; message < 4000; ++message) {
    const auto from = static_cast<ProcessId>(random() % clocks.size());
    const auto to = static_cast<ProcessId>(random() % clocks.size());
    const auto sent = static_cast<Time>(random() % (100 * second));
    messages.push_back({from, to, clocks[from](sent),
                        clocks[to](sent + 1000 + static_cast<Time>(random() % 49'000))});
  }
  return messages;
}

TEST(Clocks, ThatAgreeAreLeftAlone) {
  std::mt19937_64 random(1);
  for (const ClockFit& fit :
       fit_clocks(random_traffic(random, std::vector<ClockFit>(4)), {0, 0, 1, 1}))
    EXPECT_EQ(fit(50 * second), 50 * second);
}

TEST(Clocks, ThatAreOffAndDriftComeWithinMicrosecondsAndPutEveryMessageInOrder) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20; ++round) {
    std::vector<ClockFit> clocks(6);
    for (std::size_t host = 1; host < 3; ++host) {
      const double drift = round % 2 * (static_cast<double>(random() % 200) - 100) * 1e-6;
      clocks[2 * host] =
          clocks[2 * host + 1] = {1 + drift, static_cast<double>(random() % (9 * second))};
    }
    const std::vector<Precedence> messages = random_traffic(random, clocks);
    const std::vector<ClockFit> fits = fit_clocks(messages, {0, 0, 1, 1, 2, 2});
    for (const Precedence& each : messages)
      ASSERT_LE(fits[each.from](each.earlier), fits[each.to](each.later)) << round;
    for (std::size_t process = 0; process < clocks.size(); ++process)
      EXPECT_LT(std::abs(fits[process](clocks[process](50 * second)) - fits[0](50 * second)), 5000)
          << round;
  }
}

TEST(Clocks, AreSetByTheSideThatWaited) {
  // The first waits a second for the second, whose clock is 5 s ahead, and they leave together.
  const std::vector<ClockFit> fits = fit_clocks(
      {{0, 1, 0, 6 * second + 1000, 1000}, {1, 0, 6 * second, second + 1000, second + 1000}},
      {0, 1});
  EXPECT_LT(std::abs(fits[1](6 * second) - second), 10);
}

TEST(Clocks, ThatContradictEachOtherByYearsStayWithinBounds) {
  constexpr Time years = model::longest_trace.count();
  std::vector<Precedence> ring(99);
  for (ProcessId process = 0; process < 99; ++process)
    ring[process] = {process, (process + 1) % 99, years, 0};
  for (const ClockFit& fit : fit_clocks(ring, std::vector<std::uint32_t>(99)))
    EXPECT_EQ(fit(second), second);
  EXPECT_EQ((ClockFit{1, 1e30}(0)), 4 * years);
}

TEST(Clocks, OfAProcessThatOnlyReceivesArePutForwardNoMoreThanNeeded) {
  const std::vector<ClockFit> fits = fit_clocks({{0, 1, 5 * second, 2 * second}}, {0, 1});
  EXPECT_EQ(fits[0](5 * second), 5 * second);
  EXPECT_EQ(fits[1](2 * second), 5 * second + 1);
}

}  // namespace
}  // namespace quern::analysis::waits
