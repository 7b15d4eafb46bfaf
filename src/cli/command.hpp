// SPDX-License-Identifier: Apache-2.0
// A subcommand as data. The parser, --help and the reference in the docs are all made from this.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "session/complain.hpp"

namespace quern::cli {

using session::complain;

/// The exit status for any error of quern's own.
inline constexpr int error_status = 2;

/// Says what a value should have been, as in "a number from 1 to 9".
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Flag {
  /// "-o,--output", or capitals for a positional argument, with "..." if it may repeat.
  std::string names;
  std::string value;  ///< how --help shows the value; empty for a switch
  std::string help;
  std::function<void(const std::string&)> take;  ///< called for each use; may throw BadValue

  /// For completion, as in "a|b", where `value` does not list them.
  std::string (*choices)() = nullptr;

  [[nodiscard]] bool is_positional() const { return names.front() != '-'; }
};

struct Command {
  std::string name;
  std::string usage;  ///< what follows the name
  std::string help;
  std::vector<Flag> flags;
  bool takes_program = false;  ///< whether the words after the flags are a command to run

  /// Gets those words, and returns the exit status.
  std::function<int(const std::vector<std::string>& program)> run;
};

Command run_command();
Command report_command();
Command export_command();
Command query_command();
Command diff_command();
Command history_command();
Command causal_command();
Command scaling_command();
Command pack_command();
Command top_command();
Command doctor_command();

}  // namespace quern::cli
