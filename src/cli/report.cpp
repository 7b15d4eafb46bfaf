// SPDX-License-Identifier: Apache-2.0
// quern report: shows a run, as text or as JSON.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <memory>

#include "analysis/selection.hpp"
#include "analysis/summarise.hpp"
#include "cli/command.hpp"
#include "report/json.hpp"
#include "report/views.hpp"

namespace quern::cli {
namespace {

struct Arguments {
  std::optional<std::string> run;
  std::array<bool, report::views.size()> wants_view{};
  bool all = false;
  bool json = false;
  std::optional<std::string> region;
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

double fraction_from_percent(const std::string& text) {
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  const std::string_view rest = end;
  if (rest.size() == text.size() || !(rest.empty() || rest == "%") ||
      !(percent >= 0 && percent <= 100))
    throw BadValue("a percentage from 0 to 100");
  return percent / 100;
}

int show(const Arguments& arguments) {
  const model::Run run = model::open_run(arguments.run ? std::filesystem::path(*arguments.run)
                                                       : model::newest_run("."));
  analysis::Summary summary = analysis::summarise(run, arguments.region);
  analysis::filter_lists(summary, arguments.filter);
  analysis::sort_lists(summary, arguments.options.sort);
  if (arguments.json) {
    report::write_json(std::cout, summary);
    return 0;
  }

  std::vector<const report::View*> chosen;
  for (std::size_t index = 0; index < report::views.size(); ++index) {
    if (arguments.all || arguments.wants_view[index]) chosen.push_back(&report::views[index]);
  }
  report::Page page(report::Terminal::behind(STDOUT_FILENO), arguments.options.full_names);
  if (chosen.empty()) {
    report::draw_first_screen(page, summary, arguments.options, false);
  } else {
    report::draw_views(page, summary, arguments.options, chosen);
  }
  std::cout << page.text();
  return 0;
}

}  // namespace

Command report_command() {
  const auto shared = std::make_shared<Arguments>();
  Arguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{run_argument(arguments.run)};
  for (std::size_t index = 0; index < report::views.size(); ++index) {
    const report::View& view = report::views[index];
    flags.push_back(
        switch_for(arguments.wants_view[index], std::string(view.flag), std::string(view.help)));
  }
  flags.insert(
      flags.end(),
      {
          switch_for(arguments.all, "--all", "All of the above"),
          switch_for(arguments.json, "--json", "Everything, as one JSON object"),
          {"--filter", "TEXT", "Keep only names that contain TEXT, in any case; may be repeated",
           [&](Text text) { arguments.filter.include.push_back(text); }},
          {"--exclude", "TEXT", "Leave out names that contain TEXT; may be repeated",
           [&](Text text) { arguments.filter.exclude.push_back(text); }},
          {"--region", "NAME", "Count only the time and calls inside regions of this name",
           [&](Text name) { arguments.region = name; }},
          {"--min-share", "PERCENT", "Leave out what took less of the run",
           [&](Text text) { arguments.filter.min_share = fraction_from_percent(text); }},
          {"--sort", sort_key_names(), "The order of each list (default time)",
           [&](Text text) { arguments.options.sort = sort_key(text); }},
          {"--top", "N", "Rows in each list of a text view; 0 for all",
           [&](Text text) { arguments.options.top = whole_number(text, 0); }},
          {"--depth", "N", "Levels of the tree to show",
           [&](Text text) { arguments.options.depth = whole_number(text, 1); }},
          switch_for(arguments.options.full_names, "--full-names",
                     "Show labels whole, as Kokkos gave them"),
      });
  return {"report",
          "[RUN] [OPTIONS]",
          "Show a run: its first screen, or the views that are named",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return show(*shared); }};
}

}  // namespace quern::cli
