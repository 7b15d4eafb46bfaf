// SPDX-License-Identifier: Apache-2.0
// Puts data and code into one document. The pages of comparisons hold their --json as it is.
#include <array>

#include "report/diff_view.hpp"
#include "report/html/pages.hpp"
#include "report/html/parts.hpp"

namespace quern::report {
namespace {

constexpr std::string_view web_html{
#include "embedded/html.inc"
};
constexpr std::string_view web_style{
#include "embedded/style.inc"
};
constexpr std::array web_scripts{
#include "embedded/scripts.inc"
};

}  // namespace

std::string document_for(const Json& data) {
  std::string script;
  for (const char* each : web_scripts) script += each;
  // With no "<" in it, no label can end its element. It goes in last, so none is taken for a
  // marker.
  const std::string code =
      replace_all(replace_all(web_html, "/* style */", web_style), "/* script */", script);
  return replace_all(code, "/* data */", replace_all(data.dump(), "<", "\\u003c"));
}

std::string html_page(const analysis::Comparison& comparison,
                      const std::optional<analysis::Gate>& gate) {
  Json data = json_of(comparison, gate);
  data["page"] = "diff";
  data["sentences"] = array_of(gate ? gate_sentences(*gate) : std::vector<std::string>{}, as_utf8);
  if (const auto lack = analysis::lack_of_data(comparison); lack && !(gate && gate->obstacle))
    data["warnings"].push_back(json_of(analysis::Warning{"too-little-data", 1, *lack, {}}));
  return document_for(data);
}

std::string html_page(const analysis::Scaling& scaling) {
  Json data = json_of(scaling);
  data["page"] = "scaling";
  return document_for(data);
}

}  // namespace quern::report
