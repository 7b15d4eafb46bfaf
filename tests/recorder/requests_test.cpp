// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/requests.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace quern::recorder::mpi {
namespace {

TEST(Requests, AgreeWithAMapUnderRandomUse) {
  std::mt19937 random(4);
  Requests requests;
  std::map<Word, std::uint64_t> expected;
  for (std::uint64_t serial = 1; serial < 50'000; ++serial) {
    const Word handle = 64 * (1 + random() % (serial / 50 + 8));
    Request* found = requests.find(handle);
    ASSERT_EQ(found != nullptr ? found->serial : 0, expected[handle]);
    if (found != nullptr) requests.erase(*found);
    if (found == nullptr) requests.insert({handle, serial});
    expected[handle] = found != nullptr ? 0 : serial;
  }
}

}  // namespace
}  // namespace quern::recorder::mpi
