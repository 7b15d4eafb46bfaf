// SPDX-License-Identifier: Apache-2.0
#include <fmt/format.h>

#include "cli/reference/reference.hpp"
#include "text/text.hpp"

namespace quern::cli {

std::string options_as_markdown(const Interface& interface) {
  const auto cell = [](std::string_view text) { return replace_all(text, "|", "\\|"); };
  std::string text;
  for (const Command& command : interface.commands) {
    text += fmt::format(
        "{3}## quern {0}\n\n    quern {0} {1}\n\n{2}.\n\n| Option | Meaning |\n|---|---|",
        command.name, command.usage, command.help, text.empty() ? "" : "\n\n");
    for (const Flag& flag : command.flags) {
      const bool shows_value = !flag.value.empty() && !flag.is_positional();
      text += fmt::format("\n| `{}{}` | {} |", flag.names,
                          shows_value ? " " + cell(flag.value) : "", cell(flag.help));
    }
  }
  return text;
}

}  // namespace quern::cli
