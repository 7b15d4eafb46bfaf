// SPDX-License-Identifier: Apache-2.0
#include "cli/program.hpp"

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <system_error>

#include "cli/parser.hpp"
#include "cli/reference/reference.hpp"
#include "doctor/gpu_probe.hpp"
#include "format/build.hpp"
#include "launch/environment.hpp"
#include "report/views.hpp"

namespace quern::cli {
namespace {

Interface whole_interface() {
  return {
      {run_command(), report_command(), top_command(), export_command(), query_command(),
       diff_command(), history_command(), causal_command(), scaling_command(), pack_command(),
       doctor_command()},
      {
          {"--version", "Print the version",
           [](const Interface&) { return std::string("quern " QUERN_VERSION); }},
          {"--print-library", "Print the recorder's path, for KOKKOS_TOOLS_LIBS",
           [](const Interface&) { return launch::find_recorder().string(); }},
          {"--print-options", "Print every subcommand's options as Markdown", options_as_markdown},
          {"--print-tables", "Print the tables of a run and their columns as Markdown",
           [](const Interface&) { return report::tables_as_markdown(); }},
          {"--print-man", "Print the manual page", manual_page},
          {"--print-bash", "Print the completion script for Bash", bash_completion},
          {"--print-zsh", "Print the one for Zsh", zsh_completion},
          {"--print-fish", "Print the one for fish", fish_completion},
      }};
}

int status_of(const std::vector<std::string>& arguments) try {
  if (!arguments.empty() && arguments.front() == doctor::probe::flag)
    return doctor::probe::run({arguments.begin() + 1, arguments.end()});
  const int status = dispatch(arguments, whole_interface());
  if (!std::cout.flush())
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  return status;
} catch (const std::exception& error) {
  complain(error.what());
  return error_status;
}

// git bisect would take the usual status of an error for a slow commit, even that of a mistyped
// flag.
int status_of_error(const std::vector<std::string>& arguments) {
  constexpr int stops_bisect = 128;
  const bool is_bisecting = !arguments.empty() && arguments.front() == "diff" &&
                            std::count(arguments.begin(), arguments.end(), "--bisect") != 0;
  return is_bisecting ? stops_bisect : error_status;
}

}  // namespace

int run_program(const std::vector<std::string>& arguments) {
  const int status = status_of(arguments);
  return status == error_status ? status_of_error(arguments) : status;
}

}  // namespace quern::cli
