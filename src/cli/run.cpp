// SPDX-License-Identifier: Apache-2.0
// quern run: records a command, prints the first screen, and ends as the command ended.
#include <memory>

#include "cli/flags.hpp"
#include "cli/launch_flags.hpp"
#include "session/record.hpp"

namespace quern::cli {
namespace {

struct RunArguments {
  launch::Request request;
  bool quiet = false;
};

[[noreturn]] void run(RunArguments& arguments, const std::vector<std::string>& program) {
  if (program.empty())
    throw std::runtime_error("there is no command to run. Try: quern run -- ./app");
  arguments.request.command = program;
  launch::end_as(session::record(arguments.request, arguments.quiet));
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<RunArguments>();
  launch::Request& request = arguments->request;
  std::vector<Flag> flags{
      force_flag(request),
      {"--repeat", "N", "Execute the command N times in one run, or until it fails",
       [&request](const std::string& value) { request.executions = whole_number(value, 1); }},
      variable_flag(request),
      switch_for(arguments->quiet, "-q,--quiet", "Print no summary"),
  };
  for (const options::Option* option : options::all) {
    flags.insert(option == &options::output ? flags.begin() : flags.end(),
                 flag_for(*option, request.variables));
  }
  return {
      "run",
      "[OPTIONS] -- COMMAND...",
      "Run a command and profile the Kokkos programs in it",
      std::move(flags),
      true,
      [arguments](const std::vector<std::string>& program) -> int { run(*arguments, program); }};
}

}  // namespace quern::cli
