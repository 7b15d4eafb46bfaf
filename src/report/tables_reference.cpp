// SPDX-License-Identifier: Apache-2.0
// The reference of tables and columns, as Markdown.
#include <fmt/format.h>

#include "report/views.hpp"

namespace quern::report {
namespace {

std::string where_text(const analysis::Layout& table, const analysis::Table* outer) {
  using Shape = analysis::Heading::Shape;
  const std::string key = outer != nullptr
                              ? fmt::format("`{}` in each of `{}`", table.json, outer->json)
                              : fmt::format("`{}`", table.json);
  std::string text = table.needs >= analysis::Needs::trace ? " It needs a trace." : "";
  if (table.json.empty()) return text + " The JSON report does not have it.";
  if (table.shape == Shape::members)
    return text + " In JSON, its columns are the report's own keys.";
  if (table.shape == Shape::map) return text + fmt::format(" In JSON it is the object {}.", key);
  if (table.shape == Shape::json_only) return text + fmt::format(" Only JSON has it, as {}.", key);
  return outer != nullptr ? text + fmt::format(" In JSON it is {}.", key) : text;
}

std::string section_of(const analysis::Layout& table, const analysis::Table* outer) {
  std::string text = fmt::format(
      "## {}\n\n{}.{}\n\n| Column | Unit | Combines | More is | Meaning |\n|---|---|---|---|---|\n",
      table.name, table.meaning, where_text(table, outer));
  for (const analysis::Column& column : table.columns) {
    const std::string key = table.json.empty() || column.json == column.name ? ""
                            : column.json.empty()                            ? " (not in JSON)"
                                                  : fmt::format(" (`{}`)", column.json);
    text += fmt::format("| `{}`{} | {} | {} | {} | {} |\n", column.name, key, name_of(column.unit),
                        name_of(column.combine), name_of(column.more), column.meaning);
  }
  return text + "\n";
}

}  // namespace

std::string tables_as_markdown() {
  std::string text;
  for (const analysis::Table& table : analysis::outer_tables()) {
    text += section_of(table, nullptr);
    for (const analysis::Layout& inner : table.nested) text += section_of(inner, &table);
  }
  return text.substr(0, text.size() - 2);
}

}  // namespace quern::report
