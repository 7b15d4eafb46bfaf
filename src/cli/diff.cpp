// SPDX-License-Identifier: Apache-2.0
// quern diff: says what changed between two runs, reports or commands, and gates on it.
#include <unistd.h>

#include <iostream>
#include <memory>

#include "cli/flags.hpp"
#include "cli/variations.hpp"
#include "launch/child.hpp"
#include "report/diff_view.hpp"
#include "report/html/pages.hpp"
#include "report/json.hpp"
#include "report/race_view.hpp"
#include "session/html_file.hpp"
#include "session/interleave.hpp"
#include "session/progress.hpp"
#include "session/stored_results.hpp"

namespace quern::cli {
namespace {

constexpr int failed_gate_status = 1;
constexpr int inconclusive_status = 3;
constexpr int bisect_skip_status = 125;
constexpr int greatest_limit_percent = 1'000'000;
constexpr std::chrono::seconds usual_budget{60};

struct DiffArguments {
  std::vector<std::string> sides;
  bool runs_commands = false;
  Variations variations;
  std::optional<std::chrono::nanoseconds> budget;
  std::optional<double> slowdown;
  std::optional<double> growth;
  bool is_strict = false;
  bool is_bisecting = false;
  bool json = false;
  bool markdown = false;
  session::HtmlFile html;
  analysis::Filter filter{{}, {}, 0.001};
  report::ViewOptions options;

  [[nodiscard]] std::optional<analysis::Limit> limit() const {
    if (!slowdown && !growth) return std::nullopt;
    return analysis::Limit{slowdown, growth, is_strict, is_bisecting};
  }
};

void check_together(const DiffArguments& arguments) {
  if (!arguments.variations.empty()) {
    if (!arguments.runs_commands || arguments.sides.size() != 1)
      throw std::runtime_error(
          "--vary takes one command, in quotes: quern diff --run './app 10' --vary "
          "OMP_NUM_THREADS=4,8");
    if (arguments.limit() || arguments.html)
      throw std::runtime_error("--vary has no gate and no page. Use --json or --markdown.");
  } else if (arguments.sides.size() != 2) {
    throw std::runtime_error(
        arguments.runs_commands
            ? "--run takes two commands, each in quotes: quern diff --run 'old/app 10' 'new/app 10'"
            : "name two runs or JSON files, the older first: quern diff BASE NEW");
  }
  if (arguments.json && arguments.markdown)
    throw std::runtime_error("choose one of --json and --markdown.");
  if (arguments.budget && !arguments.runs_commands)
    throw std::runtime_error("--budget is for --run. Add that, or leave it out.");
  if (arguments.is_strict && !arguments.slowdown)
    throw std::runtime_error("--strict is for a gate. Add --fail-over PERCENT.");
  if (arguments.is_bisecting && !arguments.limit())
    throw std::runtime_error("--bisect is for a gate. Add --fail-over or --counts-over.");
}

analysis::Comparison compare_commands(const DiffArguments& arguments) {
  const auto compare_both = [&](const session::BothResults& both) {
    return analysis::compare(both[0], both[1], arguments.filter, analysis::Design::in_turns);
  };
  const auto is_settled = [&](const session::BothResults& both) {
    return analysis::is_settled(compare_both(both), arguments.limit());
  };
  return compare_both(session::interleave({arguments.sides[0], arguments.sides[1]},
                                          arguments.budget.value_or(usual_budget), is_settled));
}

template <typename Draw>
void print_sheet(const DiffArguments& arguments, Draw draw) {
  const auto draw_on = [&](auto sheet) {
    draw(sheet);
    std::cout << sheet.text();
  };
  if (arguments.markdown) return draw_on(report::Markdown());
  draw_on(report::Printer(report::Terminal::behind(STDOUT_FILENO), arguments.options.full_names));
}

void show_race(const DiffArguments& arguments) {
  const std::string& command = arguments.sides.front();
  report::RaceReport report{session::command_to_show(command),
                            session::race(command, arguments.variations.settings(),
                                          arguments.budget.value_or(usual_budget)),
                            {}};
  session::Progress::throw_if_interrupted();
  const std::vector<analysis::Race::Entry>& entries = report.race.entries();
  if (const auto [base, best] = std::pair(report.race.base(), report.race.best()); base && best)
    report.kernels = analysis::compare(entries[*base].results, entries[*best].results,
                                       arguments.filter, analysis::Design::in_turns);
  if (arguments.json) return report::write_json(std::cout, report);
  print_sheet(arguments, [&](auto& sheet) { report::draw_race(sheet, report, arguments.options); });
}

int show_diff(const DiffArguments& arguments) try {
  check_together(arguments);
  if (!arguments.variations.empty()) {
    show_race(arguments);
    return 0;
  }
  arguments.html.check(arguments.json || arguments.markdown);
  const analysis::Comparison comparison =
      arguments.runs_commands
          ? compare_commands(arguments)
          : session::compare_stored(arguments.sides[0], arguments.sides[1], arguments.filter);
  session::Progress::throw_if_interrupted();
  std::optional<analysis::Gate> gate;
  if (const auto limit = arguments.limit()) gate = analysis::apply_gate(comparison, *limit);

  if (arguments.html) arguments.html.save(report::html_page(comparison, gate));
  if (arguments.html.is_standard_output()) {
    // The page is all the output.
  } else if (arguments.json) {
    report::write_json(std::cout, comparison, gate);
  } else {
    print_sheet(arguments, [&](auto& sheet) {
      report::draw_diff(sheet, comparison, gate, arguments.options);
    });
  }
  using Outcome = analysis::Gate::Outcome;
  if (!gate || gate->outcome == Outcome::passed) return 0;
  if (gate->outcome == Outcome::failed) return failed_gate_status;
  return arguments.is_bisecting ? bisect_skip_status : inconclusive_status;
} catch (const session::Interrupted& interrupted) {
  launch::end_as({0, interrupted.signal});
}

// A commit that does not run is skipped. Any other error would come again at the next.
int show_diff_for_bisect(const DiffArguments& arguments) try {
  return show_diff(arguments);
} catch (const session::CommandFailed& failure) {
  complain(failure.what());
  return failure.side == 1 ? bisect_skip_status : error_status;
}

}  // namespace

Command diff_command() {
  const auto shared = std::make_shared<DiffArguments>();
  DiffArguments& arguments = *shared;
  using Text = const std::string&;
  const auto add_side = [&](Text side) { arguments.sides.push_back(side); };
  std::vector<Flag> flags{
      {"BASE", "BASE",
       "A run, a saved quern report --json, Google Benchmark's JSON, or a folder of earlier ones",
       add_side},
      {"NEW", "NEW", "One such result, after the change", add_side},
      switch_for(arguments.runs_commands, "--run",
                 "BASE and NEW are shell commands: run them in turns until the verdict is firm"),
      {"--vary", "NAME=A,B",
       "With --run and one command: find its fastest values of this variable; may be repeated",
       [&](Text text) { arguments.variations.add(text); }},
      {"--budget", "TIME", "Stop --run after this long (default 60s), but not before three pairs",
       [&](Text text) { arguments.budget = duration_from(text); }},
      {"--fail-over", "PERCENT",
       "Exit with 1 if anything is this much slower or has vanished, and with 3 if that is not "
       "clear",
       [&](Text text) {
         arguments.slowdown = fraction_from_percent(text, greatest_limit_percent);
       }},
      {"--counts-over", "PERCENT",
       "Exit with 1 if calls, allocations, copies or peak memory grew by more than this",
       [&](Text text) { arguments.growth = fraction_from_percent(text, greatest_limit_percent); }},
      switch_for(arguments.is_bisecting, "--bisect",
                 "Exit as git bisect run wants: with 125 for no verdict, and with 128 on an error"),
      switch_for(arguments.is_strict, "--strict",
                 "Exit with 3 too if noise leaves anything in doubt"),
      {"--min-share", "PERCENT", "Do not judge what takes less of the time (default 0.1)",
       [&](Text text) { arguments.filter.min_share = fraction_from_percent(text); }},
      include_flag(arguments.filter),
      exclude_flag(arguments.filter),
      {"--top", "N", "Rows of times; 0 for all",
       [&](Text text) { arguments.options.top = whole_number(text, 0); }},
      full_names_flag(arguments.options.full_names),
      json_flag(arguments.json),
      switch_for(arguments.markdown, "--markdown", "For a pull request"),
      html_flag(arguments.html, "Also write the comparison as a web page, in one file"),
  };
  return {"diff",
          "BASE NEW [OPTIONS]",
          "Show which kernels became slower or faster, and fail a build for it",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) {
            return shared->is_bisecting ? show_diff_for_bisect(*shared) : show_diff(*shared);
          }};
}

}  // namespace quern::cli
