// SPDX-License-Identifier: Apache-2.0
// quern run: records a command, prints the first screen, and ends as the command ended.
#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <memory>
#include <thread>

#include "analysis/summarise.hpp"
#include "cli/command.hpp"
#include "format/options.hpp"
#include "launch/launch.hpp"
#include "report/views.hpp"

namespace quern::cli {
namespace {

constexpr std::chrono::seconds lingering{3};

struct Arguments {
  launch::Request request;
  bool quiet = false;
};

Flag flag_for(const format::Option& option, launch::Environment& variables) {
  const std::string fallback =
      option.fallback.empty() ? "" : fmt::format(", default {}", option.fallback);
  if (option.type == format::Option::Type::toggle) {
    return {std::string(option.flag), "", fmt::format("{} ({}=1)", option.help, option.variable),
            [&](const std::string& /*value*/) { variables[option.variable] = "1"; }};
  }
  return {std::string(option.flag), std::string(option.values),
          fmt::format("{} ({}{})", option.help, option.variable, fallback),
          [&](const std::string& value) {
            if (!format::accepts(option, value))
              throw BadValue(std::string(format::expectation_of(option)));
            if (format::implies_tracing(option)) variables[format::option::trace.variable] = "1";
            std::string& variable = variables[option.variable];
            const bool adds_line = option.type == format::Option::Type::texts && !variable.empty();
            variable = adds_line ? variable + "\n" + value : value;
          }};
}

void add_variable(const std::string& assignment, launch::Environment& variables) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) throw BadValue("NAME=VALUE");
  variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
}

void print_summary(const std::filesystem::path& run) try {
  report::Page page(report::Terminal::behind(STDERR_FILENO), false);
  report::draw_first_screen(page, analysis::summarise(model::open_run(run)), {}, true);
  std::cerr << "\n" + page.text();
} catch (const std::exception& error) {
  complain(error.what());
}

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

[[noreturn]] void run(Arguments& arguments, const std::vector<std::string>& program) {
  if (program.empty())
    throw std::runtime_error("there is no command to run. Try: quern run -- ./app");
  arguments.request.command = program;
  if (const auto place = format::find_job_place(); format::has_company(place))
    arguments.request.job = place;
  const launch::Outcome outcome = launch_with_one_voice(arguments.request);
  if (outcome.run && !arguments.quiet) print_summary(*outcome.run);
  launch::end_as(outcome.fate);
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<Arguments>();
  launch::Request& request = arguments->request;
  std::vector<Flag> flags{
      switch_for(request.replace_run, "--force", "Replace the run that the output directory holds"),
      {"--repeat", "N", "Execute the command N times in one run, or until it fails",
       [&request](const std::string& value) { request.executions = whole_number(value, 1); }},
      {"-e,--env", "NAME=VALUE", "Set a variable for the command; may be repeated",
       [&request](const std::string& value) { add_variable(value, request.variables); }},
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
