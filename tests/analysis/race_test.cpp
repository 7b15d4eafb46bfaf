// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/race.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace quern::analysis {
namespace {

Results execution_of(double seconds) {
  Results execution;
  execution.executions = 1;
  execution.times[{Results::Kind::run, ""}].samples.push_back({1, Seconds(seconds), {}, {}});
  return execution;
}

// Times vary by 3%, and one execution in twenty takes twice as long.
std::optional<std::size_t> winner_among(const std::vector<double>& seconds, std::mt19937& random) {
  std::normal_distribution<double> noise(0, 0.03);
  Race race{std::vector<Setting>(seconds.size())};
  for (int round = 0; round < 40; ++round) {
    for (const std::size_t index : race.runners()) {
      const double stall = random() % 20 == 0 ? 2 : 1;
      race.add(index, execution_of(seconds[index] * std::exp(noise(random)) * stall));
    }
    if (race.end_round()) break;
  }
  race.finish();
  return race.best();
}

int wins_of(std::optional<std::size_t> expected, const std::vector<double>& seconds) {
  std::mt19937 random(22);
  int wins = 0;
  for (int trial = 0; trial < 100; ++trial)
    wins += winner_among(seconds, random) == expected ? 1 : 0;
  return wins;
}

TEST(Race, ASettingThatSavesATenthWins) { EXPECT_GE(wins_of(2, {1, 1, 0.9, 1.5}), 95); }

TEST(Race, NoneOfTwoEqualSettingsWinsThoughOthersLose) {
  EXPECT_GE(wins_of(std::nullopt, {1.5, 1, 2, 1}), 99);
}

// The second leads at first and puts the third out, but then the machine turns against it.
TEST(Race, ASettingThatLostToAFallenLeaderComesBack) {
  Race race{std::vector<Setting>(3)};
  for (int round = 0; round < 60; ++round) {
    const std::array seconds{round % 2 == 0 ? 0.8 : 1.25, round < 4 ? 0.9 : 3.0, 1.0};
    for (const std::size_t index : race.runners()) race.add(index, execution_of(seconds[index]));
    if (race.end_round()) break;
  }
  race.finish();
  EXPECT_EQ(race.entries()[1].standing, Race::Standing::slower);
  EXPECT_EQ(race.best(), std::nullopt);
}

}  // namespace
}  // namespace quern::analysis
