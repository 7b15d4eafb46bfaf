// SPDX-License-Identifier: Apache-2.0
// The flags of the subcommands that run a program.
#pragma once

#include "cli/command.hpp"
#include "launch/launch.hpp"
#include "options/options.hpp"

namespace quern::cli {

/// Sets the option's variable.
Flag flag_for(const options::Option& option, launch::Environment& variables);

Flag force_flag(launch::Request& request);
Flag variable_flag(launch::Request& request);

}  // namespace quern::cli
