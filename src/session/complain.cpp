// SPDX-License-Identifier: Apache-2.0
#include "session/complain.hpp"

#include <iostream>

#include "text/text.hpp"

namespace quern::session {

void complain(std::string_view message) { std::cerr << "quern: " + printable(message) + "\n"; }

}  // namespace quern::session
