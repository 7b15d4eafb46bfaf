// SPDX-License-Identifier: Apache-2.0
// quern report: shows a run, as text, as JSON or as a web page.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>

#include "analysis/selection.hpp"
#include "analysis/summarise.hpp"
#include "analysis/waits/what_if.hpp"
#include "cli/flags.hpp"
#include "report/json.hpp"
#include "report/views.hpp"
#include "session/html_file.hpp"
#include "session/whole_run.hpp"

namespace quern::cli {
namespace {

struct ReportArguments {
  RunChoice run;
  std::array<bool, report::views.size()> wants_view{};
  bool all = false;
  const analysis::Table* table = nullptr;
  bool json = false;
  session::HtmlFile html;
  bool alone = false;
  std::optional<std::string> region;
  std::vector<analysis::Speedup> speedups;
  analysis::Filter filter;
  report::ViewOptions options;
};

std::string sort_key_names() {
  std::string names;
  for (const auto& [name, key] : analysis::sort_keys)
    names.append(names.empty() ? "" : "|").append(name);
  return names;
}

analysis::SortKey sort_key(const std::string& text) {
  for (const auto& [name, key] : analysis::sort_keys) {
    if (name == text) return key;
  }
  throw BadValue(sort_key_names());
}

// The label may hold an equals sign itself.
analysis::Speedup speedup(const std::string& text) try {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) throw BadValue("");
  const double part = fraction_from_percent(text.substr(equals + 1));
  if (part == 0) throw BadValue("");
  return {text.substr(0, equals), part};
} catch (const BadValue&) {
  throw BadValue("a label and a percentage above 0 and up to 100, as in forces=20");
}

void add_speedup(const std::string& text, std::vector<analysis::Speedup>& all) {
  analysis::Speedup added = speedup(text);
  if (std::any_of(all.begin(), all.end(),
                  [&](const auto& each) { return each.name == added.name; }))
    throw BadValue("each label once, since the changes are also replayed together");
  all.push_back(std::move(added));
}

bool wants_text(const ReportArguments& arguments) {
  return arguments.all || !arguments.speedups.empty() || arguments.table != nullptr ||
         std::count(arguments.wants_view.begin(), arguments.wants_view.end(), true) > 0;
}

bool wants_waits(const ReportArguments& arguments) {
  bool wanted = arguments.all || arguments.json || arguments.html ||
                (arguments.table != nullptr && arguments.table->uses_waits());
  for (std::size_t index = 0; index < report::views.size(); ++index)
    wanted = wanted || (arguments.wants_view[index] && report::views[index].needs_waits);
  return wanted;
}

// These tables are read from the run's files, past the summary that the options shape.
void check_table(const ReportArguments& arguments) {
  const analysis::Table* table = arguments.table;
  if (table == nullptr ||
      (table->needs != analysis::Needs::profiles && table->needs != analysis::Needs::trace))
    return;
  const analysis::Filter& filter = arguments.filter;
  if (arguments.region || !filter.include.empty() || !filter.exclude.empty() ||
      filter.min_share > 0) {
    throw std::runtime_error(
        fmt::format("--region, --filter, --exclude and --min-share do not apply to the table {0}. "
                    "Choose its rows with: quern query 'SELECT * FROM {0} WHERE ...'",
                    table->name));
  }
}

int show(const ReportArguments& arguments) {
  arguments.html.check(arguments.json || wants_text(arguments));
  check_table(arguments);
  const model::Run run = arguments.run.open();
  const bool needs_nodes = arguments.html || arguments.table != nullptr;
  analysis::Summary summary = analysis::summarise(
      run, arguments.region, needs_nodes ? analysis::Detail::nodes : analysis::Detail::totals);
  session::WholeRun whole(run);
  if (wants_waits(arguments) && summary.has_trace() &&
      !whole.add_waits(summary, arguments.alone || arguments.html))
    return 0;
  if (!arguments.speedups.empty()) whole.add_what_if(summary, arguments.speedups);
  analysis::filter_lists(summary, arguments.filter);
  analysis::sort_lists(summary, arguments.options.sort);
  if (arguments.html) {
    arguments.html.save(whole.page_of(summary));
    if (arguments.html.is_standard_output() || !(arguments.json || wants_text(arguments))) return 0;
  }
  if (arguments.json) {
    report::write_json(std::cout, summary);
    return 0;
  }

  std::vector<const report::View*> chosen;
  if (summary.what_if) chosen.push_back(&report::what_if_view);
  for (std::size_t index = 0; index < report::views.size(); ++index) {
    const report::View& view = report::views[index];
    if (arguments.wants_view[index] ||
        (arguments.all && (view.applies == nullptr || view.applies(summary))))
      chosen.push_back(&view);
  }
  report::Printer out(report::Terminal::behind(STDOUT_FILENO), arguments.options.full_names);
  if (!wants_text(arguments)) {
    report::draw_first_screen(out, summary, arguments.options, false);
  } else {
    report::draw_views(out, {summary, &run}, arguments.options, chosen, arguments.table);
  }
  std::cout << out.text();
  return 0;
}

}  // namespace

Command report_command() {
  const auto shared = std::make_shared<ReportArguments>();
  ReportArguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{arguments.run.path_argument()};
  for (std::size_t index = 0; index < report::views.size(); ++index) {
    const report::View& view = report::views[index];
    flags.push_back(
        switch_for(arguments.wants_view[index], std::string(view.flag), std::string(view.help)));
  }
  flags.insert(
      flags.end(),
      {
          switch_for(arguments.all, "--all", "All of the above that the run has data for"),
          {std::string(report::what_if_view.flag), "LABEL=PERCENT",
           std::string(report::what_if_view.help),
           [&](Text text) { add_speedup(text, arguments.speedups); }},
          table_flag(arguments.table, "Every figure of the first rows of a table, such as kernels"),
          json_flag(arguments.json),
          html_flag(arguments.html,
                    "Write a web page with every view, in one file that works offline"),
          include_flag(arguments.filter),
          exclude_flag(arguments.filter),
          {"--region", "NAME", "Count only the time and calls inside regions of this name",
           [&](Text name) { arguments.region = name; }},
          arguments.run.rank_flag(),
          arguments.run.job_flag(),
          {"--min-share", "PERCENT", "Leave out what took less of the run",
           [&](Text text) { arguments.filter.min_share = fraction_from_percent(text); }},
          {"--sort", sort_key_names(), "The order of each list (default time)",
           [&](Text text) { arguments.options.sort = sort_key(text); }},
          {"--top", "N", "Rows in each list of a text view; 0 for all",
           [&](Text text) { arguments.options.top = whole_number(text, 0); }},
          {"--depth", "N", "Levels of the tree to show",
           [&](Text text) { arguments.options.depth = whole_number(text, 1); }},
          full_names_flag(arguments.options.full_names),
          switch_for(arguments.alone, "--alone",
                     "Do not share the analysis of a trace with the other ranks of the job that "
                     "this runs in"),
      });
  return {"report",
          "[RUN] [OPTIONS]",
          "Show a run: its first screen, or the views that are named",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return show(*shared); }};
}

}  // namespace quern::cli
