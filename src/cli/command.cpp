// SPDX-License-Identifier: Apache-2.0
#include "cli/command.hpp"

#include <fmt/core.h>

#include <iostream>

#include "format/options.hpp"
#include "text/text.hpp"

namespace quern::cli {

Flag RunChoice::path_argument() {
  return {"RUN", "RUN", "A run's directory, or one profile in it; without it, the newest run here",
          [this](const std::string& text) { path = text; }};
}

Flag RunChoice::rank_flag() {
  return {
      "--rank", "RANKS", "Only these ranks, as in 3 or 0..7,12", [this](const std::string& text) {
        for (std::size_t from = 0; from <= text.size();
             from = std::min(text.find(',', from), text.size()) + 1) {
          std::string_view item = std::string_view(text).substr(from, text.find(',', from) - from);
          item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
          const auto one = format::parse_number(item);
          const auto range = one ? format::Range<std::uint32_t>{one, one}
                                 : format::parse_range(item, format::parse_number);
          if (!range) throw BadValue("ranks such as 3 or 0..7,12");
          ranks.push_back(*range);
        }
      }};
}

model::Run RunChoice::open() const {
  model::Run run = model::open_run(path ? std::filesystem::path(*path) : model::newest_run("."));
  if (!ranks.empty()) run.only_ranks = ranks;
  return run;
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
