// SPDX-License-Identifier: Apache-2.0
// Tests of a text's two ends, which C++17 lacks.
#pragma once

#include <string_view>

namespace quern::format {

constexpr bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

constexpr bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

}  // namespace quern::format
