// SPDX-License-Identifier: Apache-2.0
// Any of the run's tables as text, from what its columns say of themselves.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/metrics.hpp"
#include "analysis/tables/source.hpp"
#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using analysis::Unit;
using analysis::Value;

struct TextOfValue {
  Unit unit;

  std::string operator()(Value::Null /*null*/) const { return "-"; }
  std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
  std::string operator()(std::string_view text) const { return shown_name(text); }
  std::string operator()(double number) const { return figure_text(unit, number); }
  std::string operator()(std::int64_t number) const {
    return unit == Unit::id ? std::to_string(number)
                            : figure_text(unit, static_cast<double>(number));
  }
  std::string operator()(const Value::List& list) const {
    std::vector<std::string> items;
    for (const Value::Item& item : list) {
      const auto* text = std::get_if<std::string>(&item);
      items.push_back(text != nullptr ? shown_name(*text)
                                      : std::to_string(std::get<std::int64_t>(item)));
    }
    return elided(fmt::format("[{}]", fmt::join(items, ", ")), 60);
  }
};

std::string text_of(const analysis::Row& row, std::size_t place) {
  return row.values()[place].visit(TextOfValue{row.layout().columns[place].unit});
}

}  // namespace

void draw_columns(Printer& out, const Summary& summary, std::string_view table_name,
                  const std::vector<std::string_view>& names, const ViewOptions& options) {
  const analysis::Table& source = *analysis::find_table(table_name);
  std::vector<std::size_t> places;
  places.reserve(names.size());
  for (const std::string_view name : names) places.push_back(source.place_of(name));
  Table table;
  std::vector<std::string> titles(places.size());
  source.for_each_row({summary}, [&](const analysis::Row& row) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (const std::size_t place : places) {
      if (!row.values()[place].is_null()) titles[cells.size()] = title_of(source.columns[place]);
      cells.push_back(text_of(row, place));
    }
  });
  for (std::size_t index = 0; index < places.size(); ++index) {
    const bool is_text = source.columns[places[index]].unit == Unit::text;
    table.columns.push_back({titles[index], is_text ? Column::Align::left : Column::Align::right});
    if (!titles[index].empty()) continue;
    for (std::vector<std::string>& cells : table.rows) cells[index].clear();
  }
  draw_top(out, std::move(table), options);
}

void draw_counters(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Counters of kernels");
  if (!summary.has_counts)
    return out.paragraph("There are none. Record them with: quern run --counters -- ./app");
  std::vector<std::string_view> names{"total_s"};
  for (const analysis::Metric& metric : analysis::metrics()) names.push_back(metric.column.name);
  names.emplace_back(options.full_names ? "label" : "name");
  draw_columns(out, summary, "kernels", names, options);
  out.paragraph(
      "Counts are summed over the threads that ran the kernel. IPC is instructions for each cycle, "
      "and MPKI is misses for each thousand instructions.",
      Ink::faint);
}

void draw_table(Printer& out, const analysis::Source& source, const analysis::Table& table,
                const ViewOptions& options) {
  constexpr std::size_t usual_rows = 5;
  const std::size_t most = options.top.value_or(usual_rows);
  out.heading(fmt::format("{}: {}", table.name, replace_all(table.meaning, "`", "")));
  std::size_t rows = 0;
  table.for_each_row(source, [&](const analysis::Row& row) {
    if (++rows > most && most != 0) return;
    Table figures{{{"", Column::Align::left, Ink::faint}, {""}}, {}};
    for (std::size_t place = 0; place < table.columns.size(); ++place) {
      if (!row.values()[place].is_null())
        figures.rows.push_back({std::string(table.columns[place].name), text_of(row, place)});
    }
    out.table(figures);
    out.gap();
  });
  if (table.needs >= analysis::Needs::trace && !source.summary.has_trace()) {
    out.paragraph("It needs a trace. Record one with: quern run --trace -- ./app");
  } else if (rows == 0) {
    out.paragraph("None.");
  }
  draw_rows_left_out(out, rows, most);
}

}  // namespace quern::report
