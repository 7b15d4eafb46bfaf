// SPDX-License-Identifier: Apache-2.0
#include "report/printer.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "format/run.hpp"
#include "text/text.hpp"

namespace quern::report {
namespace {

constexpr std::string_view indent = "  ";
constexpr std::size_t widest_paragraph = 100;
constexpr std::size_t narrowest_name = 24;
constexpr std::size_t widest_name_in_a_file = 160;

// A figure stays with its unit, and in a list that wide gaps divide, an item stays whole.
std::size_t tidy_break(std::string_view text, std::size_t latest) {
  constexpr std::array<std::string_view, 8> units{"ns", "µs", "ms", "s", "B", "KiB", "MiB", "GiB"};
  const std::size_t gap = text.rfind("   ", latest);
  if (gap != std::string_view::npos && gap > latest / 2) return text.find_last_not_of(' ', gap) + 1;
  std::string_view next = text.substr(latest + 1);
  next = next.substr(0, next.find_first_of(" ,.:)"));
  const std::size_t earlier = latest > 0 ? text.rfind(' ', latest - 1) : 0;
  const bool is_unit = std::find(units.begin(), units.end(), next) != units.end();
  return is_unit && earlier != std::string_view::npos && earlier > latest / 2 ? earlier : latest;
}

}  // namespace

Terminal Terminal::behind(int descriptor) {
  if (isatty(descriptor) == 0) return {};
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  return {size.ws_col > 0 ? size.ws_col : 80,
          format::read_variable("NO_COLOR").empty() && format::read_variable("TERM") != "dumb"};
}

std::size_t Printer::width() const {
  return std::clamp<std::size_t>(terminal_.columns.value_or(widest_paragraph), 40,
                                 widest_paragraph);
}

std::string Printer::inked(std::string_view text, Ink ink) const {
  constexpr std::array codes{0, 1, 2, 36, 33};  // by Ink: none, bold, dim, cyan, yellow
  if (!terminal_.colour || ink == Ink::plain || text.empty()) return std::string(text);
  return fmt::format("\x1B[{}m{}\x1B[0m", codes[static_cast<std::size_t>(ink)], text);
}

void Printer::emit(std::string_view line) {
  if (std::exchange(wants_gap_, false)) text_ += '\n';
  text_.append(line.substr(0, line.find_last_not_of(' ') + 1)) += '\n';
}

void Printer::line(std::string_view text, Ink ink) { emit(inked(printable(text), ink)); }

void Printer::heading(std::string_view text) {
  gap();
  line(text, Ink::strong);
}

void Printer::paragraph(std::string_view text, Ink ink, std::size_t hang) {
  std::string margin(indent);
  for (std::string_view rest = text; !rest.empty(); margin.assign(indent.size() + hang, ' ')) {
    std::size_t end = std::min(rest.find(' '), rest.size());
    while (end < rest.size()) {
      const std::size_t next = std::min(rest.find(' ', end + 1), rest.size());
      if (margin.size() + width_of(rest.substr(0, next)) > width()) break;
      end = next;
    }
    if (end < rest.size()) end = tidy_break(rest, end);
    emit(margin + inked(printable(rest.substr(0, end)), ink));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', end), rest.size()));
  }
}

void Printer::table(const Table& table) {
  const std::size_t last = table.columns.size() - 1;
  std::vector<std::string> titles;
  std::vector<std::size_t> widths;
  std::size_t before_name = indent.size();
  for (std::size_t column = 0; column <= last; ++column) {
    titles.emplace_back(table.columns[column].title);
    if (column == last) break;
    std::size_t widest = width_of(titles.back());
    for (const auto& row : table.rows) widest = std::max(widest, width_of(row[column]));
    widths.push_back(widest);
    before_name += widest == 0 ? 0 : widest + 2;
  }
  const std::size_t name_width =
      terminal_.columns ? std::max(*terminal_.columns, before_name + narrowest_name) - before_name
                        : widest_name_in_a_file;

  const auto emit_row = [&](const std::vector<std::string>& cells, std::optional<Ink> ink) {
    std::string line(indent);
    for (std::size_t column = 0; column < last; ++column) {
      if (widths[column] == 0) continue;
      const std::string cell = printable(cells[column]);
      const std::string padding(widths[column] - width_of(cells[column]), ' ');
      const bool pads_first = table.columns[column].align == Column::Align::right;
      line += fmt::format("{}{}{}  ", pads_first ? padding : "",
                          inked(cell, ink.value_or(table.columns[column].ink)),
                          pads_first ? "" : padding);
    }
    const std::string name = printable(full_names_ ? cells[last] : elided(cells[last], name_width));
    emit(line + inked(name, ink.value_or(table.columns[last].ink)));
  };
  if (std::any_of(titles.begin(), titles.end(), [](const auto& title) { return !title.empty(); }))
    emit_row(titles, Ink::faint);
  for (const auto& row : table.rows) emit_row(row, std::nullopt);
}

}  // namespace quern::report
