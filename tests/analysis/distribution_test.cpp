// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics/distribution.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "format/sketch.hpp"

namespace quern::analysis {
namespace {

using model::Seconds;

// What the recorder keeps of these durations, with a tick taken as a second.
model::Node sketch_of(const std::vector<std::uint64_t>& ticks) {
  const auto seconds = [](std::uint64_t count) { return Seconds(static_cast<double>(count)); };
  model::Node node;
  node.calls = ticks.size() + 1;
  node.min = seconds(*std::min_element(ticks.begin(), ticks.end()));
  node.max = seconds(*std::max_element(ticks.begin(), ticks.end()));
  std::array<std::uint64_t, format::bucket_count> buckets{};
  for (std::size_t call = 0; call < ticks.size(); ++call) {
    ++buckets[format::bucket_of(ticks[call])];
    if (call % (ticks.size() / 128) == 0)
      node.sketch.samples.push_back(seconds(format::unpack(format::pack(ticks[call]))));
  }
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    if (buckets[bucket] == 0) continue;
    node.sketch.histogram.push_back({seconds(format::bucket_start(bucket)),
                                     seconds(format::bucket_start(bucket + 1)), buckets[bucket]});
  }
  return node;
}

double quantile_of(const std::vector<std::uint64_t>& ticks, double fraction) {
  Distribution distribution;
  distribution.add_later_calls(sketch_of(ticks));
  return distribution.quantile(fraction).count();
}

TEST(Distribution, AFewCallsGiveTheTextbookMedian) {
  Distribution distribution;
  for (const double seconds : {9.0, 1.0, 4.0}) distribution.add(Seconds(seconds));
  EXPECT_EQ(distribution.quantile(0.5).count(), 4.0);
  distribution.add(Seconds(2.0));
  EXPECT_EQ(distribution.quantile(0.5).count(), 3.0);
}

TEST(Distribution, TheMedianOfNoisyCallsIsWithinOnePercent) {
  std::mt19937 random(5);
  for (int round = 0; round < 40; ++round) {
    std::lognormal_distribution<double> duration(8 + round / 4.0, 0.03);
    std::vector<std::uint64_t> ticks(5000);
    for (auto& call : ticks) call = static_cast<std::uint64_t>(duration(random));
    const double estimate = quantile_of(ticks, 0.5);
    std::sort(ticks.begin(), ticks.end());
    EXPECT_NEAR(estimate / static_cast<double>(ticks[2500]), 1, 0.01) << round;
  }
}

TEST(Distribution, SlowCallsThatNoSampleSawAreInTheTail) {
  std::vector<std::uint64_t> ticks(12'800, 1000);
  for (std::size_t call = 1; call < ticks.size(); call += 50) ticks[call] = 1'000'000;
  EXPECT_NEAR(quantile_of(ticks, 0.99), 1e6, 0.25e6);
  EXPECT_EQ(quantile_of(ticks, 0.9), 1000);
}

TEST(Distribution, CallsOfNoTicksCountLikeAnyOthers) {
  std::vector<std::uint64_t> ticks(12'800, 0);
  for (std::size_t call = 0; call < ticks.size(); call += 3) ticks[call] = 1;
  EXPECT_EQ(quantile_of(ticks, 0.5), 0);
  EXPECT_EQ(quantile_of(ticks, 0.9), 1);
}

TEST(Sketch, TheHotPathTakesTheShortestCallsToo) {
  for (std::uint64_t ticks = 0; ticks < 8; ++ticks) {
    EXPECT_TRUE(format::is_ordinary(ticks));
    EXPECT_EQ(format::bucket_of_ordinary(ticks), ticks);
  }
}

TEST(Sketch, ADurationLiesInItsBucketAndSurvivesPacking) {
  std::mt19937_64 random(6);
  for (int round = 0; round < 10'000; ++round) {
    const std::uint64_t ticks = random() >> random() % 64;
    const std::size_t bucket = format::bucket_of(ticks);
    ASSERT_LE(format::bucket_start(bucket), ticks);
    ASSERT_TRUE(bucket + 1 == format::bucket_count || ticks < format::bucket_start(bucket + 1));
    ASSERT_LE(ticks - format::unpack(format::pack(ticks)), ticks / 1000);
  }
}

}  // namespace
}  // namespace quern::analysis
