// SPDX-License-Identifier: Apache-2.0
// quern history: finds the commits at which kernels became slower or faster for good.
#include <unistd.h>

#include <iostream>
#include <memory>

#include "cli/flags.hpp"
#include "launch/child.hpp"
#include "report/history_view.hpp"
#include "report/html/pages.hpp"
#include "report/json.hpp"
#include "session/html_file.hpp"
#include "session/progress.hpp"
#include "session/stored_results.hpp"

namespace quern::cli {
namespace {

struct HistoryArguments {
  std::vector<std::filesystem::path> paths;
  double least_change = 0.02;
  bool json = false;
  bool markdown = false;
  session::HtmlFile html;
  analysis::Filter filter{{}, {}, 0.001};
  report::ViewOptions options;
};

int show_history(const HistoryArguments& arguments) try {
  if (arguments.paths.empty())
    throw std::runtime_error("name a folder of results, or several results: quern history PATH...");
  if (arguments.json && arguments.markdown)
    throw std::runtime_error("choose one of --json and --markdown.");
  arguments.html.check(arguments.json || arguments.markdown);
  const analysis::History history = session::read_history(arguments.paths);
  const analysis::Findings findings =
      analysis::find_changes(history, arguments.filter, arguments.least_change);
  session::Progress::throw_if_interrupted();

  const auto draw_on = [&](auto sheet) {
    report::draw_history(sheet, history, findings, arguments.options);
    std::cout << sheet.text();
  };
  if (arguments.html) arguments.html.save(report::html_page(history, findings));
  if (arguments.html.is_standard_output()) {
    // The page is all the output.
  } else if (arguments.json) {
    report::write_json(std::cout, history, findings);
  } else if (arguments.markdown) {
    draw_on(report::Markdown());
  } else {
    draw_on(report::Printer(report::Terminal::behind(STDOUT_FILENO), arguments.options.full_names));
  }
  return 0;
} catch (const session::Interrupted& interrupted) {
  launch::end_as({0, interrupted.signal});
}

}  // namespace

Command history_command() {
  const auto shared = std::make_shared<HistoryArguments>();
  HistoryArguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{
      {"PATH...", "PATH", "Runs, saved reports or Google Benchmark's JSON, or folders of them",
       [&](Text path) { arguments.paths.emplace_back(path); }},
      {"--min-change", "PERCENT", "Leave out smaller changes (default 2)",
       [&](Text text) { arguments.least_change = fraction_from_percent(text); }},
      {"--min-share", "PERCENT", "Leave out what never took more of the time (default 0.1)",
       [&](Text text) { arguments.filter.min_share = fraction_from_percent(text); }},
      include_flag(arguments.filter),
      exclude_flag(arguments.filter),
      {"--top", "N", "Findings to show (default 10); 0 for all, with all their kernels",
       [&](Text text) { arguments.options.top = whole_number(text, 0); }},
      full_names_flag(arguments.options.full_names),
      json_flag(arguments.json),
      switch_for(arguments.markdown, "--markdown", "For an issue or a job's summary"),
      html_flag(arguments.html, "Also write a web page with a chart for each kernel, in one file"),
  };
  return {"history",
          "PATH... [OPTIONS]",
          "Find the commits at which kernels became slower or faster",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return show_history(*shared); }};
}

}  // namespace quern::cli
