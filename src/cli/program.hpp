// SPDX-License-Identifier: Apache-2.0
// The quern command as a whole: its subcommands, and what becomes of their errors.
#pragma once

#include <string>
#include <vector>

namespace quern::cli {

/// Gives the exit status.
int run_program(const std::vector<std::string>& arguments);

}  // namespace quern::cli
