// SPDX-License-Identifier: Apache-2.0
// Finds a credential that no name gives away, as in `./app "$API_TOKEN"`, by its being the value of
// a variable whose name does. Only whoever records a command has its environment to compare with.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "secrets/masking.hpp"

namespace quern::secrets {
namespace detail {

/// A short value, a number, a path or a plain word could turn up in arguments by chance.
inline bool is_secret_variable(std::string_view name, std::string_view value) {
  if (value.size() < 6 || name == "PWD") return false;
  const Secrecy secrecy = secrecy_of_name(name);
  return secrecy != Secrecy::none &&
         is_secret_value(secrecy == Secrecy::certain ? Secrecy::likely : Secrecy::possible, value);
}

}  // namespace detail

/// Masks the values of this process's secret variables, wherever they are in `text`.
inline std::string without_secret_variables(std::string text) {
  std::vector<std::string_view> found;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t sign = assignment.find('=');
    if (sign == std::string_view::npos) continue;
    const std::string_view value = assignment.substr(sign + 1);
    if (text.find(value) != std::string::npos &&
        detail::is_secret_variable(assignment.substr(0, sign), value))
      found.push_back(value);
  }
  // One may be part of another.
  std::sort(found.begin(), found.end(), [](auto a, auto b) { return a.size() > b.size(); });
  for (const std::string_view value : found) {
    for (std::size_t at = text.find(value); at != std::string::npos;
         at = text.find(value, at + detail::mask.size()))
      text.replace(at, value.size(), detail::mask);
  }
  return text;
}

}  // namespace quern::secrets
