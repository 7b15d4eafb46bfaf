// SPDX-License-Identifier: Apache-2.0
// How the command tells its user of trouble.
#pragma once

#include <string_view>

namespace quern::session {

/// One line on standard error. The message may hold any bytes.
void complain(std::string_view message);

}  // namespace quern::session
