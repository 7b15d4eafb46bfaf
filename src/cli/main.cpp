// SPDX-License-Identifier: Apache-2.0
// The quern command.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <system_error>

#include "cli/command.hpp"
#include "cli/parser.hpp"
#include "format/build.hpp"
#include "launch/environment.hpp"
#include "text/text.hpp"

namespace quern::cli {
namespace {

std::vector<Command> commands() {
  return {run_command(),  report_command(), top_command(),     export_command(),
          diff_command(), causal_command(), scaling_command(), doctor_command()};
}

std::string options_as_markdown() {
  const auto cell = [](std::string_view text) { return replace_all(text, "|", "\\|"); };
  std::string text;
  for (const Command& command : commands()) {
    text += fmt::format(
        "{3}## quern {0}\n\n    quern {0} {1}\n\n{2}.\n\n| Option | Meaning |\n|---|---|",
        command.name, command.usage, command.help, text.empty() ? "" : "\n\n");
    for (const Flag& flag : command.flags) {
      const bool shows_value = !flag.value.empty() && flag.names.front() == '-';
      text += fmt::format("\n| `{}{}` | {} |", flag.names,
                          shows_value ? " " + cell(flag.value) : "", cell(flag.help));
    }
  }
  return text;
}

const std::vector<Query>& queries() {
  static const std::vector<Query> all{
      {"--version", "Print the version", [] { return std::string("quern " QUERN_VERSION); }},
      {"--print-library", "Print the recorder's path, for KOKKOS_TOOLS_LIBS",
       [] { return launch::find_recorder().string(); }},
      {"--print-options", "Print every subcommand's options as Markdown", options_as_markdown},
  };
  return all;
}

}  // namespace
}  // namespace quern::cli

int main(int argc, char** argv) try {
  using namespace quern::cli;
  const int status = dispatch({argv + std::min(argc, 1), argv + argc}, commands(), queries());
  if (!std::cout.flush())
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  return status;
} catch (const std::exception& error) {
  quern::cli::complain(error.what());
  return quern::cli::error_status;
}
