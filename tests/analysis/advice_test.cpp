// SPDX-License-Identifier: Apache-2.0
#include "analysis/advice/advice.hpp"

#include <gtest/gtest.h>

namespace quern::analysis {
namespace {

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace quern::analysis
