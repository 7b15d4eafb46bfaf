// SPDX-License-Identifier: Apache-2.0
// The table of subcommands, written out for the docs, for man and for shells.
#pragma once

#include <string>

#include "cli/parser.hpp"

namespace quern::cli {

std::string options_as_markdown(const Interface& interface);
std::string manual_page(const Interface& interface);
std::string bash_completion(const Interface& interface);
std::string zsh_completion(const Interface& interface);
std::string fish_completion(const Interface& interface);

}  // namespace quern::cli
