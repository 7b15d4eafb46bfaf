// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/host_log.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace quern::recorder::device {
namespace {

TEST(HostLog, TheCollectorGetsEveryEntryOnceAndInOrder) {
  constexpr Ticks count = 100'000;
  HostLog log;
  std::thread owner([&] {
    for (Ticks at = 0; at < count; ++at) log.note({at, {}, at + 1});
  });
  Ticks next = 0;
  Ticks wrong = 0;
  for (std::vector<HostLog::Entry> entries; next < count; std::this_thread::yield()) {
    log.take(entries);
    for (const HostLog::Entry& entry : entries) {
      wrong += entry.at != next || entry.launch != next + 1 ? 1U : 0U;
      ++next;
    }
  }
  owner.join();
  EXPECT_EQ(wrong, 0U);
  EXPECT_EQ(next, count);
}

}  // namespace
}  // namespace quern::recorder::device
