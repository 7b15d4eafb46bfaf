// SPDX-License-Identifier: Apache-2.0
// Parses the command line. Only parser.cpp sees CLI11, which is slow to compile.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace quern::cli {

struct Interface;

/// A flag that prints something in place of a subcommand.
struct Query {
  std::string flag;
  std::string help;
  std::string (*answer)(const Interface&);
};

struct Interface {
  std::vector<Command> commands;
  std::vector<Query> queries;
};

/// Runs the command or answers the query that `arguments` ask for, and returns the exit status.
int dispatch(std::vector<std::string> arguments, const Interface& interface);

}  // namespace quern::cli
