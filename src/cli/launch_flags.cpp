// SPDX-License-Identifier: Apache-2.0
#include "cli/launch_flags.hpp"

#include <fmt/format.h>

#include "cli/flags.hpp"

namespace quern::cli {
namespace {

void turn_on_implied(const options::Option& option, launch::Environment& variables) {
  for (const options::Option* toggle : options::all) {
    if (toggle->type == options::Option::Type::toggle && options::implies(option, *toggle))
      variables[toggle->variable] = "1";
  }
}

void add_variable(const std::string& assignment, launch::Environment& variables) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) throw BadValue("NAME=VALUE");
  variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
}

}  // namespace

Flag flag_for(const options::Option& option, launch::Environment& variables) {
  const std::string fallback =
      option.fallback.empty() ? "" : fmt::format(", default {}", option.fallback);
  if (option.type == options::Option::Type::toggle) {
    return {std::string(option.flag), "", fmt::format("{} ({}=1)", option.help, option.variable),
            [&](const std::string& /*value*/) {
              turn_on_implied(option, variables);
              variables[option.variable] = "1";
            }};
  }
  return {std::string(option.flag), std::string(option.values),
          fmt::format("{} ({}{})", option.help, option.variable, fallback),
          [&](const std::string& value) {
            if (!options::accepts(option, value))
              throw BadValue(std::string(options::expectation_of(option)));
            turn_on_implied(option, variables);
            std::string& variable = variables[option.variable];
            const bool adds_line = option.type == options::Option::Type::texts && !variable.empty();
            variable = adds_line ? variable + "\n" + value : value;
          }};
}

Flag force_flag(launch::Request& request) {
  return switch_for(request.replace_run, "--force",
                    "Replace the run that the output directory holds");
}

Flag variable_flag(launch::Request& request) {
  return {"-e,--env", "NAME=VALUE", "Set a variable for the command; may be repeated",
          [&request](const std::string& value) { add_variable(value, request.variables); }};
}

}  // namespace quern::cli
