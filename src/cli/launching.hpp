// SPDX-License-Identifier: Apache-2.0
// What the subcommands that run a program have in common.
#pragma once

#include <filesystem>
#include <functional>

#include "analysis/summary.hpp"
#include "cli/command.hpp"
#include "format/options.hpp"
#include "launch/launch.hpp"

namespace quern::cli {

/// Sets the option's variable.
Flag flag_for(const format::Option& option, launch::Environment& variables);

Flag force_flag(launch::Request& request);
Flag variable_flag(launch::Request& request);

/// Names the run's samples, and unless `quiet` prints its first screen, after `amend`. It throws
/// nothing, since the command's fate is still to be passed on.
void conclude(const std::filesystem::path& run, bool quiet,
              const std::function<void(analysis::Summary&)>& amend = {});

}  // namespace quern::cli
