// SPDX-License-Identifier: Apache-2.0
// quern causal: runs a command under virtual speed-ups, and says which would pay.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "cli/flags.hpp"
#include "cli/launch_flags.hpp"
#include "format/affixes.hpp"
#include "session/record.hpp"

namespace quern::cli {
namespace {

struct CausalArguments {
  launch::Request request;
  analysis::Wishes wishes;
  std::chrono::nanoseconds budget = std::chrono::seconds(60);
  bool quiet = false;
};

std::string kind_names() {
  return fmt::to_string(
      fmt::join(format::target_kind_names.begin() + 1, format::target_kind_names.end(), ","));
}

format::TargetKind kind_named(std::string_view name) {
  const auto& names = format::target_kind_names;
  if (format::ends_with(name, "s")) name.remove_suffix(1);
  const auto* found = std::find(names.begin() + 1, names.end(), name);
  if (found == names.end()) throw BadValue("some of " + kind_names());
  return static_cast<format::TargetKind>(found - names.begin());
}

std::vector<std::uint8_t> percents_in(const std::string& list) {
  std::vector<std::uint8_t> percents;
  for (std::string item : items_of(list)) {
    if (format::ends_with(item, "%")) item.pop_back();
    const std::uint32_t percent = options::parse_number(item).value_or(0);
    if (percent < 1 || percent > format::max_percent)
      throw BadValue(
          fmt::format("whole percentages from 1 to {}, as in 20,50", format::max_percent));
    if (std::count(percents.begin(), percents.end(), percent) == 0)
      percents.push_back(static_cast<std::uint8_t>(percent));
  }
  return percents;
}

[[noreturn]] void experiment(CausalArguments& arguments) {
  launch::Request& request = arguments.request;
  if (request.command.empty())
    throw std::runtime_error("there is no command to run. Try: quern causal -- ./app");
  if (host::has_company(host::find_job_place()))
    throw std::runtime_error(
        "one quern causal has to steer all ranks. Put it first: quern causal -- mpirun ./app");
  if (request.add_to_run && request.replace_run)
    throw std::runtime_error("--append keeps a run and --force replaces it. Choose one.");
  launch::end_as(session::experiment(request, arguments.wishes, arguments.budget, arguments.quiet));
}

}  // namespace

Command causal_command() {
  const auto shared = std::make_shared<CausalArguments>();
  CausalArguments& arguments = *shared;
  launch::Request& request = arguments.request;
  analysis::Wishes& wishes = arguments.wishes;
  using Text = const std::string&;
  std::vector<Flag> flags{
      flag_for(options::output, request.variables),
      force_flag(request),
      switch_for(request.add_to_run, "--append",
                 "Add to the run that -o names, or else to the newest here"),
      {"--budget", "TIME",
       "Experiment for no longer than this (default 60s); an execution is never cut short",
       [&](Text text) { arguments.budget = duration_from(text); }},
      {"--tolerance", "POINTS",
       "Repeat the command no more once each interval is within this many points either way "
       "(default 1)",
       [&](Text text) { wishes.margin = fraction_from_percent(text); }},
      {"--progress", "NAME",
       "The progress point, region or kernel that counts the program's steps; without it, quern "
       "chooses",
       [&](Text name) { wishes.progress = name; }},
      {"--target", "NAME",
       "A kernel, region, function or FILE:LINE to speed up; may be repeated. Without it, the "
       "costliest",
       [&](Text name) { wishes.targets.push_back(name); }},
      {"--targets", "KINDS", fmt::format("Choose among these only: some of {}", kind_names()),
       [&](Text list) {
         for (Text name : items_of(list)) wishes.kinds.insert(kind_named(name));
       }},
      {"--speedups", "PERCENTS",
       "What to try, up to 90 (default 20,40,60,80); the answer is ranked by the first",
       [&](Text list) { wishes.percents = percents_in(list); }},
      variable_flag(request),
      switch_for(arguments.quiet, "-q,--quiet", "Print neither progress nor the answer"),
  };
  return {"causal",
          "[OPTIONS] -- COMMAND...",
          "Find out by experiment which change would make a program faster, and by how much",
          std::move(flags),
          true,
          [shared](const std::vector<std::string>& program) -> int {
            shared->request.command = program;
            experiment(*shared);
          }};
}

}  // namespace quern::cli
