// SPDX-License-Identifier: Apache-2.0
// Lays text out as GitHub's Markdown, with the interface of Printer. All that goes in stays plain
// text: it cannot format, link, or mention anybody.
#pragma once

#include <string>
#include <string_view>

#include "report/printer.hpp"

namespace quern::report {

class Markdown {
 public:
  void line(std::string_view text, Ink ink = Ink::plain) { paragraph(text, ink); }
  void paragraph(std::string_view text, Ink ink = Ink::plain);
  void heading(std::string_view text);
  void gap() {}

  /// Names come first here.
  void table(const Table& table);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add_block(const std::string& block);

  std::string text_;
};

}  // namespace quern::report
