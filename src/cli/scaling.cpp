// SPDX-License-Identifier: Apache-2.0
// quern scaling: compares runs of different sizes.
#include <unistd.h>

#include <iostream>
#include <memory>

#include "analysis/summarise.hpp"
#include "cli/flags.hpp"
#include "report/html/pages.hpp"
#include "report/json.hpp"
#include "report/scaling_view.hpp"
#include "session/html_file.hpp"

namespace quern::cli {
namespace {

struct ScalingArguments {
  std::vector<std::string> runs;
  bool weak = false;
  bool json = false;
  session::HtmlFile html;
  std::optional<std::string> region;
  report::ViewOptions options;
};

int compare(const ScalingArguments& arguments) {
  if (arguments.runs.size() < 2)
    throw std::runtime_error(
        "name two or more runs, with different numbers of ranks or threads: quern scaling run-1 "
        "run-2 run-4");
  arguments.html.check(arguments.json);
  std::vector<analysis::Summary> summaries;
  summaries.reserve(arguments.runs.size());
  for (const std::string& path : arguments.runs) {
    model::Run run = model::open_run(path);
    if (const std::uint32_t job = run.main_job(); job != 0) run.only_job = job;
    summaries.push_back(analysis::summarise(run, arguments.region));
  }
  const analysis::Scaling scaling = analysis::compare_scaling(std::move(summaries), arguments.weak);
  if (arguments.html) arguments.html.save(report::html_page(scaling));
  if (arguments.html.is_standard_output()) return 0;
  if (arguments.json) {
    report::write_json(std::cout, scaling);
    return 0;
  }
  report::Printer out(report::Terminal::behind(STDOUT_FILENO), arguments.options.full_names);
  report::draw_scaling(out, scaling, arguments.options);
  std::cout << out.text();
  return 0;
}

}  // namespace

Command scaling_command() {
  const auto shared = std::make_shared<ScalingArguments>();
  ScalingArguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{
      {"RUN...", "RUN", "Runs of one program, in any order",
       [&](Text path) { arguments.runs.push_back(path); }},
      switch_for(arguments.weak, "--weak",
                 "The work grows with ranks times threads; without it, it is the same in all"),
      {"--region", "NAME", "Count only the time inside regions of this name",
       [&](Text name) { arguments.region = name; }},
      {"--top", "N", "Rows of kernels and calls; 0 for all",
       [&](Text text) { arguments.options.top = whole_number(text, 0); }},
      json_flag(arguments.json),
      html_flag(arguments.html, "Also write the comparison as a web page, in one file"),
  };
  return {"scaling",
          "RUN... [OPTIONS]",
          "Show how well a program scales, and what stops it",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return compare(*shared); }};
}

}  // namespace quern::cli
