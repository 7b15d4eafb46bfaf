// SPDX-License-Identifier: Apache-2.0
#include "report/markdown.hpp"

#include <fmt/format.h>

#include "text/text.hpp"

namespace quern::report {
namespace {

constexpr std::size_t widest_cell = 160;

std::string as_plain_markdown(std::string_view bytes) {
  constexpr std::string_view marks = "\\`*_[]<>|~&$#";
  std::string text;
  for (const char letter : printable(bytes)) {
    if (marks.find(letter) != std::string_view::npos) text += '\\';
    text += letter;
  }
  // GitHub finds mentions and links after it has read the escapes, but not across a comment.
  for (const std::string_view start : {"@", "\\#", ":/", "www"})
    text = replace_all(text, start, fmt::format("{}<!-- -->", start));
  return text;
}

}  // namespace

void Markdown::add_block(const std::string& block) {
  text_.append(text_.empty() ? "" : "\n").append(block).append("\n");
}

void Markdown::paragraph(std::string_view text, Ink ink) {
  const std::string plain = as_plain_markdown(text);
  add_block(ink == Ink::strong ? "**" + plain + "**" : ink == Ink::warning ? "> " + plain : plain);
}

void Markdown::heading(std::string_view text) { add_block("#### " + as_plain_markdown(text)); }

void Markdown::table(const Table& table) {
  const std::size_t last = table.columns.size() - 1;
  std::string block = "| " + as_plain_markdown(table.columns[last].title) + " |";
  std::string rule = "|---|";
  for (std::size_t column = 0; column < last; ++column) {
    block += " " + as_plain_markdown(table.columns[column].title) + " |";
    rule += table.columns[column].align == Column::Align::right ? "---:|" : "---|";
  }
  block += "\n" + rule;
  for (const std::vector<std::string>& row : table.rows) {
    block += "\n| " + as_plain_markdown(elided(row[last], widest_cell)) + " |";
    for (std::size_t column = 0; column < last; ++column)
      block += " " + as_plain_markdown(row[column]) + " |";
  }
  add_block(block);
}

}  // namespace quern::report
