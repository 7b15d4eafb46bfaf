// SPDX-License-Identifier: Apache-2.0
// Profiles, through their summary to every view of it.
#include <sstream>

#include "analysis/live.hpp"
#include "analysis/summarise.hpp"
#include "report/html/pages.hpp"
#include "report/json.hpp"
#include "report/views.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz_profile(std::string_view input) {
  const model::Run run = run_from(input);
  const analysis::Summary summary = analysis::summarise(run, {}, analysis::Detail::nodes);
  // Drawing takes far longer than reading, so each input gets one way of it.
  const std::size_t way = input.size() % 4;
  report::Printer page({}, false);
  std::ostringstream json;
  if (way == 0) report::draw_first_screen(page, summary, {}, true);
  if (way == 0) analysis::Watcher().look(run);
  if (way == 1) report::write_json(json, summary);
  if (way == 2) report::html_page(summary, analysis::map_ranks(run, summary), {});
  for (const report::View& view : report::views) {
    if (way == 3) view.draw(page, summary, {});
  }
  require(page.text().find('\x1B') == std::string::npos);
}
