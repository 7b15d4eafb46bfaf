// SPDX-License-Identifier: Apache-2.0
// The two ends of a text, for which C++17 has no functions. Names in a run are told apart by them.
#pragma once

#include <string_view>

namespace quern::format {

constexpr bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

constexpr bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

constexpr std::string_view file_name_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

}  // namespace quern::format
