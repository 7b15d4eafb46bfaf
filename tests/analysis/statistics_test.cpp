// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics.hpp"

#include <gtest/gtest.h>

#include <random>

namespace quern::analysis {
namespace {

TEST(Statistics, AnIntervalHoldsTheTrueRatioNineteenTimesInTwenty) {
  constexpr double truth = 0.2;
  constexpr int rounds = 2000;
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.05);
  for (const std::size_t count : {5U, 12U, 60U}) {
    int hits = 0;
    for (int round = 0; round < rounds; ++round) {
      std::vector<Ratio> pairs(count);
      for (Ratio& pair : pairs) pair = {truth + noise(random), 1 + noise(random)};
      const Estimate estimate = estimate_ratio(pairs).value_or(Estimate{});
      hits += estimate.low() <= truth && truth <= estimate.high() ? 1 : 0;
    }
    EXPECT_NEAR(hits, 0.95 * rounds, 0.02 * rounds) << count;
  }
}

TEST(Statistics, TooFewPairsGiveNoEstimate) {
  EXPECT_FALSE(estimate_ratio(std::vector<Ratio>(4, {1, 2})));
  EXPECT_FALSE(estimate_ratio(std::vector<Ratio>(9, {1, 0})));
}

}  // namespace
}  // namespace quern::analysis
