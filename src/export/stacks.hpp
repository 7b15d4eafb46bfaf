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
  bool is_sampled = false;
};

inline constexpr std::array<Metric, 6> metrics{{{"time", "nanoseconds"},
                                                {"gpu", "nanoseconds"},
                                                {"calls", "count"},
                                                {"bytes", "bytes"},
                                                {"samples", "count", true},
                                                {"cpu", "nanoseconds", true}}};

struct Frame {
  std::string_view name;
  std::string_view label;
  std::string_view file{};
  std::uint32_t line = 0;
};

struct Stack {
  std::vector<Frame> frames;  ///< outermost first; that is the program
  std::array<std::uint64_t, metrics.size()> values;
};

/// Each stack is the one before it, cut short or not, and one more frame.
void for_each_stack(const analysis::Summary& summary,
                    const std::function<void(const Stack&)>& visit);

}  // namespace quern::exports
