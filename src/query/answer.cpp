// SPDX-License-Identifier: Apache-2.0
#include "query/answer.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <iostream>
#include <utility>

#include "export/csv.hpp"
#include "report/json_parts.hpp"
#include "report/views.hpp"
#include "text/text.hpp"

namespace quern::query {
namespace {

using analysis::Value;
using Values = std::vector<Value>;

// The tables' text is escaped already, and every output would escape its backslashes again.
struct Unescape {
  Value operator()(std::string_view text) const { return from_utf8(text); }
  Value operator()(Value::Null /*null*/) const { return {}; }
  template <typename Other>
  Value operator()(const Other& other) const {
    return other;
  }
};

void for_each_raw_row(Query& query, const std::function<void(const Values&)>& visit) {
  Values raw;
  query.for_each_row([&](const Values& row) {
    raw.clear();
    for (const Value& value : row) raw.push_back(value.visit(Unescape{}));
    visit(raw);
  });
}

struct CellText {
  report::Column& column;

  std::string operator()(std::string_view text) const {
    column.align = report::Column::Align::left;
    return std::string(text);
  }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const {
    return std::abs(number) >= 1e6 && std::abs(number) < 1e18 ? fmt::format("{:.0f}", number)
                                                              : fmt::format("{:.6g}", number);
  }
  template <typename Other>
  std::string operator()(const Other& /*null*/) const {
    return "-";
  }
};

}  // namespace

void print_table(Query& query, std::size_t most_rows) {
  const std::vector<std::string> names = query.column_names();
  report::Table table;
  for (const std::string& name : names) table.columns.push_back({name});
  table.columns.push_back({""});  // takes the place of the names that a report's tables end with
  std::size_t count = 0;
  for_each_raw_row(query, [&](const Values& row) {
    if (++count > most_rows && most_rows != 0) return;
    std::vector<std::string>& cells = table.rows.emplace_back(names.size() + 1);
    for (std::size_t index = 0; index < row.size(); ++index)
      cells[index] = row[index].visit(CellText{table.columns[index]});
  });
  report::Printer out(report::Terminal::behind(STDOUT_FILENO), true);
  out.table(table);
  if (count == 0) out.paragraph("No rows.", report::Ink::faint);
  report::draw_rows_left_out(out, count, most_rows);
  std::cout << out.text();
}

void print_csv(Query& query) {
  exports::Output output("/dev/stdout");
  const std::vector<std::string> names = query.column_names();
  exports::write_csv_line(output, {names.begin(), names.end()});
  for_each_raw_row(query, [&](const Values& row) { exports::write_csv_line(output, row); });
  output.close();
}

void print_json(Query& query) {
  exports::Output output("/dev/stdout");
  output.print("{{\n  \"schema\": {},\n  \"columns\": {},\n  \"rows\": [", report::schema,
               analysis::json_of(Value::list_of(query.column_names())).dump());
  const char* separator = "\n    ";
  for_each_raw_row(query, [&](const Values& row) {
    analysis::Json cells = analysis::Json::array();
    for (const Value& value : row) cells.push_back(analysis::json_of(value));
    output.print("{}{}", std::exchange(separator, ",\n    "), cells.dump());
  });
  output.write("\n  ]\n}\n");
  output.close();
}

}  // namespace quern::query
