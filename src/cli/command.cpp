// SPDX-License-Identifier: Apache-2.0
#include "cli/command.hpp"

#include <iostream>

#include "text/text.hpp"

namespace quern::cli {

void complain(std::string_view message) { std::cerr << "quern: " + printable(message) + "\n"; }

}  // namespace quern::cli
