// SPDX-License-Identifier: Apache-2.0
#include "cli/command.hpp"

#include <fmt/core.h>

#include <iostream>

#include "format/options.hpp"
#include "text/text.hpp"

namespace quern::cli {

Flag run_argument(std::optional<std::string>& target) {
  return {"RUN", "RUN", "A run's directory, or one profile in it; without it, the newest run here",
          [&target](const std::string& path) { target = path; }};
}

Flag switch_for(bool& target, std::string names, std::string help) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) { target = true; }};
}

std::uint32_t whole_number(const std::string& text, std::uint32_t least) {
  const auto number = format::parse_number(text);
  if (!number || *number < least) throw BadValue(fmt::format("a whole number from {} up", least));
  return *number;
}

void complain(std::string_view message) { std::cerr << "quern: " + printable(message) + "\n"; }

}  // namespace quern::cli
