// SPDX-License-Identifier: Apache-2.0
#include "cli/variations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "options/options.hpp"

namespace quern::cli {
namespace {

constexpr std::size_t most_settings = 256;

bool is_variables_name(std::string_view name) {
  return !name.empty() && (name.front() < '0' || name.front() > '9') &&
         name.find_first_not_of(
             "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos;
}

}  // namespace

void Variations::add(const std::string& text) {
  const std::string name = text.substr(0, text.find('='));
  if (name == text || !is_variables_name(name) || name == options::output.variable)
    throw BadValue("a variable and its values, as in OMP_NUM_THREADS=4,8");
  auto variable = std::find_if(variables_.begin(), variables_.end(),
                               [&](const auto& each) { return each.first == name; });
  if (variable == variables_.end()) variable = variables_.insert(variable, {name, {}});
  std::vector<std::string>& values = variable->second;
  std::string value;
  for (const char letter : text.substr(name.size() + 1) + ',') {
    if (letter == ',' && !value.empty() && value.back() == '\\') {
      value.back() = letter;
    } else if (letter == ',') {
      if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
      value.clear();
    } else if (letter != ' ' || !value.empty()) {
      value += letter;
    }
  }
  if (!value.empty()) throw BadValue("values that do not end in a backslash");
}

std::vector<analysis::Setting> Variations::settings() const {
  std::vector<analysis::Setting> settings(1);
  for (const auto& [name, values] : variables_) {
    if (settings.size() * values.size() > most_settings)
      throw std::runtime_error(fmt::format(
          "--vary gives more than {} settings. Vary fewer variables at once.", most_settings));
    for (const analysis::Setting& shorter : std::exchange(settings, {})) {
      for (const std::string& value : values)
        settings.emplace_back(shorter).emplace_back(name, value);
    }
  }
  if (settings.size() == 1)
    throw std::runtime_error(
        "--vary gives only one setting. Put commas between a variable's values.");
  return settings;
}

}  // namespace quern::cli
