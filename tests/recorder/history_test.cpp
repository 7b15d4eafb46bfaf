// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/history.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace quern::recorder::device {
namespace {

/// When the launch was made, or zero if it is not known.
Ticks launch_of(Launches& launches, Correlation correlation) {
  Activity work{};
  work.correlation = correlation;
  return launches.find(work).value_or(Launches::Launch{}).at;
}

TEST(Launches, AreFoundInAnyOrderAndForOneMoreRound) {
  std::mt19937 random(1);
  std::vector<Correlation> ids(500);
  std::iota(ids.begin(), ids.end(), 1);
  Launches launches;
  std::shuffle(ids.begin(), ids.begin() + 250, random);
  for (const Correlation id : ids) launches.add(2 * id, {{}, nullptr, id});
  for (const bool is_known : {true, true, false}) {
    for (const Correlation id : ids) {
      EXPECT_EQ(launch_of(launches, 2 * id), is_known ? id : 0);
      EXPECT_EQ(launch_of(launches, 2 * id + 1), 0U);
    }
    launches.trim();
  }
}

TEST(Launches, AnIdThatComesRoundAgainMeansItsLatestLaunch) {
  Launches launches;
  launches.add(7, {{}, nullptr, 100});
  launches.trim();
  launches.add(7, {{}, nullptr, 200});
  EXPECT_EQ(launch_of(launches, 7), 200U);
  EXPECT_EQ(launch_of(launches, 7), 200U);
}

TEST(Launches, OnlyThoseWithoutWorkPushOutAnOldOne) {
  constexpr Correlation last = 140'000;
  for (const bool have_work : {true, false}) {
    Launches launches;
    for (Correlation id = 1; id <= last; ++id) launches.add(id, {{}, nullptr, id});
    for (Correlation id = 2; have_work && id <= last; ++id) launch_of(launches, id);
    launches.trim();
    EXPECT_EQ(launch_of(launches, 1), have_work ? 1U : 0U);
    EXPECT_EQ(launch_of(launches, last), last);
  }
}

/// Every ten ticks, the thread spends three in node 1 and then seven in node 2.
History alternating(Ticks until) {
  History history;
  for (Ticks at = 0; at < until; at += 10) {
    history.append({at, {1}, 0});
    history.append({at + 3, {2}, 0});
  }
  return history;
}

TEST(ThreadHistory, StretchesMayBeAskedForInAnyOrder) {
  const History history = alternating(1000);
  const auto in_first_node = [](Ticks until) {
    return until / 10 * 3 + std::min<Ticks>(until % 10, 3);
  };
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const Ticks from = random() % 900;
    const Ticks to = from + random() % 100;
    TimeByNode times;
    history.account_for(from, to, times);
    EXPECT_EQ(times[1], in_first_node(to) - in_first_node(from));
    EXPECT_EQ(times[1] + times[2], to - from);
  }
}

TEST(ThreadHistory, ALongOneKeepsEachNodesTimeWhenItIsTrimmed) {
  History history = alternating(1'500'000);
  history.trim(1000);
  TimeByNode times;
  history.account_for(0, 1'500'000, times);
  EXPECT_EQ(times, (TimeByNode{{1, 3 * 149'900}, {2, 7 * 149'900}}));
}

}  // namespace
}  // namespace quern::recorder::device
