// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics/estimates.hpp"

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

// From published tables.
TEST(Statistics, StudentsTHoldsFarIntoItsTail) {
  EXPECT_NEAR(student_t(1), 12.706, 0.002);
  EXPECT_NEAR(student_t(4, 0.0005), 8.610, 0.002);
  EXPECT_NEAR(student_t(10, 0.005), 3.169, 0.002);
  EXPECT_NEAR(student_t(120, 0.0005), 3.373, 0.002);
}

TEST(Statistics, ATrimmedMeanIgnoresItsExtremes) {
  const TrimmedMean mean({1000, 2, 3, -50, 4});
  EXPECT_DOUBLE_EQ(mean.value, 3);
  EXPECT_DOUBLE_EQ(mean.variance, 4.0 / (3 * 2));  // the squares of 2, 2, 3, 4, 4 about 3
  EXPECT_EQ(mean.degrees_of_freedom, 2U);
}

TEST(Statistics, AQuantileLiesBetweenItsNeighbours) {
  EXPECT_DOUBLE_EQ(quantile({30, 10, 20}, 0.25), 15);
  EXPECT_DOUBLE_EQ(median({4, 1, 2, 3}), 2.5);
}

TEST(Statistics, TooFewPairsGiveNoEstimate) {
  EXPECT_FALSE(estimate_ratio(std::vector<Ratio>(4, {1, 2})));
  EXPECT_FALSE(estimate_ratio(std::vector<Ratio>(9, {1, 0})));
}

}  // namespace
}  // namespace quern::analysis
