// SPDX-License-Identifier: Apache-2.0
// The call tree as stacks with costs of their own, which is what flame graphs are made of.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::exports {

struct Metric {
  std::string_view name;
  std::string_view unit;
};

inline constexpr std::array<Metric, 4> metrics{
    {{"time", "nanoseconds"}, {"gpu", "nanoseconds"}, {"calls", "count"}, {"bytes", "bytes"}}};

struct Frame {
  std::string_view name;
  std::string_view label;
};

struct Stack {
  std::vector<Frame> frames;  ///< outermost first; that is the program
  std::array<std::uint64_t, metrics.size()> values;
};

void for_each_stack(const analysis::Summary& summary,
                    const std::function<void(const Stack&)>& visit);

}  // namespace quern::exports
