// SPDX-License-Identifier: Apache-2.0
// One saved result, or two with "\xF5" "NEXT" between them, through their comparison and a history.
#include <sstream>

#include "analysis/diff/gate.hpp"
#include "analysis/history/findings.hpp"
#include "report/diff_view.hpp"
#include "report/history_view.hpp"
#include "report/json.hpp"
#include "report/markdown.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz_results(std::string_view input) {
  const std::size_t divider = input.find("\365NEXT");
  const analysis::Results base =
      analysis::parse_results(std::string(input.substr(0, divider)), "base");
  const analysis::Results next =
      divider != std::string_view::npos
          ? analysis::parse_results(std::string(input.substr(divider + 5)), "new")
          : base;
  const analysis::Comparison comparison = analysis::compare(
      base, next, {},
      input.size() % 2 == 0 ? analysis::Design::in_turns : analysis::Design::stored);
  const analysis::Gate gate = analysis::apply_gate(comparison, {0.05, 0.05});
  report::Markdown sheet;
  report::draw_diff(sheet, comparison, gate, {});
  std::ostringstream json;
  report::write_json(json, comparison, gate);

  analysis::HistoryBuilder builder;
  for (int number = 0; number < 12; ++number) {
    analysis::Results result = number < 6 ? base : next;
    result.provenance.commit += std::to_string(number);
    builder.add(result);
  }
  const analysis::History history = std::move(builder).finish({});
  if (history.entries.empty()) return;
  const analysis::Findings findings = analysis::find_changes(history, {}, 0.03);
  report::draw_history(sheet, history, findings, {});
  report::write_json(json, history, findings);
  const analysis::RecentResults recent = analysis::recent_results(history, base);
  if (recent.entries.empty()) return;
  const analysis::Comparison against = analysis::compare(recent, next, base, {});
  report::draw_diff(sheet, against, analysis::apply_gate(against, {0.05, 0.05}), {});
}
