// SPDX-License-Identifier: Apache-2.0
// quern run: records a command, prints the first screen, and ends as the command ended.
#include <memory>
#include <thread>

#include "cli/flags.hpp"
#include "cli/launching.hpp"
#include "launch/launch.hpp"

namespace quern::cli {
namespace {

constexpr std::chrono::seconds lingering{3};

struct RunArguments {
  launch::Request request;
  bool quiet = false;
};

// What is wrong for one rank is wrong for all, so the first speaks for them. The others linger, or
// the job would be ended before it had.
launch::Outcome launch_with_one_voice(const launch::Request& request) {
  if (!request.job || request.job->rank == 0) return launch::launch(request, complain);
  std::vector<std::string> warnings;
  try {
    launch::Outcome outcome =
        launch::launch(request, [&](const std::string& text) { warnings.push_back(text); });
    if (outcome.fate.is_success() || warnings.empty()) return outcome;
    std::this_thread::sleep_for(lingering);
    complain(warnings.back());
    return outcome;
  } catch (const std::exception&) {
    std::this_thread::sleep_for(lingering);
    throw;
  }
}

bool is_sampled(const launch::Request& request) {
  launch::Environment variables = request.variables;
  variables.merge(launch::current_environment());
  return format::is_on(format::option::sample,
                       [&](const char* name) { return launch::value_of(variables, name); });
}

[[noreturn]] void run(RunArguments& arguments, const std::vector<std::string>& program) {
  if (program.empty())
    throw std::runtime_error("there is no command to run. Try: quern run -- ./app");
  arguments.request.command = program;
  if (const auto place = format::find_job_place(); format::has_company(place))
    arguments.request.job = place;
  const launch::Outcome outcome = launch_with_one_voice(arguments.request);
  // Even a quiet run names its samples now, while the program's files are still as they were.
  if (outcome.run && (!arguments.quiet || is_sampled(arguments.request)))
    conclude(*outcome.run, arguments.quiet);
  launch::end_as(outcome.fate);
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
  for (const format::Option* option : format::options) {
    flags.insert(option == &format::option::output ? flags.begin() : flags.end(),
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
