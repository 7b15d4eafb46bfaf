// SPDX-License-Identifier: Apache-2.0
// One saved result, or two with "\xF5" "NEXT" between them, through their comparison.
#include <sstream>

#include "analysis/diff/gate.hpp"
#include "report/diff_view.hpp"
#include "report/json.hpp"
#include "report/markdown.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz(std::string_view input) {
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
}
