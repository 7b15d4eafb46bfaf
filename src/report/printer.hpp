// SPDX-License-Identifier: Apache-2.0
// Lays text out for a terminal. Everything that goes in is made printable here, so no view can
// forget to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::report {

struct Terminal {
  std::optional<std::size_t> columns;  ///< nothing for a file or a pipe
  bool colour = false;

  static Terminal behind(int descriptor);
};

enum class Ink : std::uint8_t { plain, strong, faint, bar, warning };

struct Column {
  enum class Align : std::uint8_t { right, left };
  std::string_view title;  ///< if it and all its cells are empty, the column takes no room
  Align align = Align::right;
  Ink ink = Ink::plain;
};

/// The last column holds names: it is left-aligned, and shortened to fit.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

class Printer {
 public:
  Printer(Terminal terminal, bool full_names) : terminal_(terminal), full_names_(full_names) {}

  /// A line at the margin, never broken, so that a command in it can be copied.
  void line(std::string_view text, Ink ink = Ink::plain);

  /// Indented text, broken at spaces. Its later lines start `hang` columns further in.
  void paragraph(std::string_view text, Ink ink = Ink::plain, std::size_t hang = 2);

  void table(const Table& table);

  /// One empty line, if anything follows.
  void gap() { wants_gap_ = !text_.empty(); }

  /// A line that starts a part of the text.
  void heading(std::string_view text);

  [[nodiscard]] std::size_t width() const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::string inked(std::string_view text, Ink ink) const;
  void emit(std::string_view line);

  Terminal terminal_;
  bool full_names_;
  bool wants_gap_ = false;
  std::string text_;
};

}  // namespace quern::report
