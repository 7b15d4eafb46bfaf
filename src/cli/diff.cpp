// SPDX-License-Identifier: Apache-2.0
// quern diff: says what changed between two runs, reports or commands, and gates on it.
#include <unistd.h>

#include <iostream>
#include <memory>

#include "cli/flags.hpp"
#include "launch/child.hpp"
#include "report/diff_view.hpp"
#include "report/html/pages.hpp"
#include "report/json.hpp"
#include "session/html_file.hpp"
#include "session/interleave.hpp"
#include "session/progress.hpp"

namespace quern::cli {
namespace {

constexpr int failed_gate_status = 1;
constexpr int inconclusive_status = 3;
constexpr int greatest_limit_percent = 1'000'000;

struct DiffArguments {
  std::vector<std::string> sides;
  bool runs_commands = false;
  std::optional<std::chrono::nanoseconds> budget;
  std::optional<double> slowdown;
  bool is_strict = false;
  bool json = false;
  bool markdown = false;
  session::HtmlFile html;
  analysis::Filter filter{{}, {}, 0.001};
  report::ViewOptions options;

  [[nodiscard]] std::optional<analysis::Limit> limit() const {
    return slowdown ? std::optional(analysis::Limit{*slowdown, is_strict}) : std::nullopt;
  }
};

void check_together(const DiffArguments& arguments) {
  if (arguments.sides.size() != 2) {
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
}

int show_diff(const DiffArguments& arguments) try {
  check_together(arguments);
  arguments.html.check(arguments.json || arguments.markdown);
  const auto compare_both = [&](const session::BothResults& both) {
    return analysis::compare(both[0], both[1], arguments.filter, arguments.runs_commands);
  };
  const auto is_settled = [&](const session::BothResults& both) {
    return analysis::is_settled(compare_both(both), arguments.limit());
  };
  const std::vector<std::string>& sides = arguments.sides;
  const analysis::Comparison comparison = compare_both(
      arguments.runs_commands
          ? session::interleave({sides[0], sides[1]},
                                arguments.budget.value_or(std::chrono::seconds(60)), is_settled)
          : session::BothResults{session::stored_results(sides[0]),
                                 session::stored_results(sides[1])});
  std::optional<analysis::Gate> gate;
  if (const auto limit = arguments.limit()) gate = analysis::apply_gate(comparison, *limit);

  const auto draw_on = [&](auto sheet) {
    report::draw_diff(sheet, comparison, gate, arguments.options);
    std::cout << sheet.text();
  };
  if (arguments.html) arguments.html.save(report::html_page(comparison, gate));
  if (arguments.html.is_standard_output()) {
    // The page is all the output.
  } else if (arguments.json) {
    report::write_json(std::cout, comparison, gate);
  } else if (arguments.markdown) {
    draw_on(report::Markdown());
  } else {
    draw_on(report::Printer(report::Terminal::behind(STDOUT_FILENO), arguments.options.full_names));
  }
  using Outcome = analysis::Gate::Outcome;
  if (!gate || gate->outcome == Outcome::passed) return 0;
  return gate->outcome == Outcome::failed ? failed_gate_status : inconclusive_status;
} catch (const session::Interrupted& interrupted) {
  launch::end_as({0, interrupted.signal});
}

}  // namespace

Command diff_command() {
  const auto shared = std::make_shared<DiffArguments>();
  DiffArguments& arguments = *shared;
  using Text = const std::string&;
  const auto add_side = [&](Text side) { arguments.sides.push_back(side); };
  std::vector<Flag> flags{
      {"BASE", "BASE", "A run, a saved quern report --json, or Google Benchmark's JSON", add_side},
      {"NEW", "NEW", "The same, after the change", add_side},
      switch_for(arguments.runs_commands, "--run",
                 "BASE and NEW are shell commands: run them in turns until the verdict is firm"),
      {"--budget", "TIME", "Stop --run after this long (default 60s), but not before three pairs",
       [&](Text text) { arguments.budget = duration_from(text); }},
      {"--fail-over", "PERCENT",
       "Exit with 1 if anything is this much slower or has vanished, and with 3 on too little data",
       [&](Text text) {
         arguments.slowdown = fraction_from_percent(text, greatest_limit_percent);
       }},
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
          [shared](const std::vector<std::string>& /*program*/) { return show_diff(*shared); }};
}

}  // namespace quern::cli
