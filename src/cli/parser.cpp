// SPDX-License-Identifier: Apache-2.0
#include "cli/parser.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

namespace quern::cli {
namespace {

class Formatter : public CLI::Formatter {
 public:
  explicit Formatter(std::string usage) : usage_(std::move(usage)) {}
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: " + usage_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_expected_max() == 0
               ? ""
               : " " + option->get_type_name();
  }

 private:
  std::string usage_;
};

void add_flag(CLI::App& app, const Flag& flag) {
  const auto take_all = [&flag](const CLI::results_t& values) {
    for (const std::string& value : values) {
      try {
        flag.take(value);
      } catch (const BadValue& expected) {
        throw std::runtime_error(fmt::format("{} takes {}, not \"{}\".",
                                             flag.names.substr(flag.names.find(',') + 1),
                                             expected.what(), value));
      }
    }
    return true;
  };
  if (flag.value.empty()) {
    app.add_flag_callback(
        flag.names, [&flag] { flag.take(""); }, flag.help);
    return;
  }
  const std::size_t dots = flag.names.find("...");
  CLI::Option* option =
      app.add_option(flag.names.substr(0, dots), take_all, flag.help)->type_name(flag.value);
  if (dots != std::string::npos) option->expected(1, -1)->allow_extra_args()->take_all();
  if (!option->get_positional()) option->take_all();
}

// What follows "--" never reaches the parser, which would find flags of its own in it.
std::vector<std::string> cut_program(std::vector<std::string>& arguments) {
  const auto divider = std::find(arguments.begin(), arguments.end(), "--");
  std::vector<std::string> program(divider, arguments.end());
  arguments.erase(divider, arguments.end());
  return program;
}

// The divider is optional, as long as the program's name does not look like a flag.
std::vector<std::string> whole_program(const Command& command, std::vector<std::string> before,
                                       const std::vector<std::string>& from_divider) {
  if (!before.empty() && before.front().substr(0, 1) == "-") {
    throw std::runtime_error(fmt::format("{} is not an option of quern {}; see quern {} --help.",
                                         before.front(), command.name, command.name));
  }
  if (!from_divider.empty())
    before.insert(before.end(), from_divider.begin() + (before.empty() ? 1 : 0),
                  from_divider.end());
  return before;
}

}  // namespace

int dispatch(std::vector<std::string> arguments, const Interface& interface) {
  CLI::App app("Shows where a Kokkos program's time and memory go. Start with: quern run -- ./app",
               "quern");
  app.formatter(std::make_shared<Formatter>("quern SUBCOMMAND [OPTIONS]"));
  app.require_subcommand(0, 1);
  const Query* asked = nullptr;
  for (const Query& query : interface.queries)
    app.add_flag_callback(
        query.flag, [&] { asked = &query; }, query.help);

  const Command* chosen = nullptr;
  for (const Command& command : interface.commands) {
    CLI::App* parser =
        app.add_subcommand(command.name, command.help)->prefix_command(command.takes_program);
    parser->formatter(
        std::make_shared<Formatter>(fmt::format("quern {} {}", command.name, command.usage)));
    if (std::find(arguments.begin(), arguments.end(), command.name) == arguments.end()) continue;
    for (const Flag& flag : command.flags) add_flag(*parser, flag);
    if (arguments.front() == command.name) chosen = &command;
  }
  if (chosen == nullptr && !arguments.empty() && arguments.front().substr(0, 1) != "-") {
    throw std::runtime_error(
        fmt::format("{0} is not a subcommand; see quern --help. To profile it: quern run -- {0}",
                    arguments.front()));
  }

  const auto from_divider = chosen != nullptr && chosen->takes_program ? cut_program(arguments)
                                                                       : std::vector<std::string>{};
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(fmt::format("{}; see quern {}--help.", error.what(),
                                         chosen != nullptr ? chosen->name + " " : ""));
  }
  if (asked != nullptr) {
    std::cout << asked->answer(interface) << '\n';
    return 0;
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return error_status;
  }
  if (!chosen->takes_program) return chosen->run({});
  return chosen->run(
      whole_program(*chosen, app.get_subcommand(chosen->name)->remaining(), from_divider));
}

}  // namespace quern::cli
