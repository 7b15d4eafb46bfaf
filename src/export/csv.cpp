// SPDX-License-Identifier: Apache-2.0
#include "export/csv.hpp"

#include "analysis/tables/json.hpp"
#include "export/formats.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

struct FieldWriter {
  Output& output;

  void operator()(analysis::Value::Null /*null*/) const {}
  void operator()(bool flag) const { output.write(flag ? "1" : "0"); }
  void operator()(const analysis::Value::List& list) const {
    write_quoted(analysis::json_of(list).dump());
  }
  void operator()(std::int64_t number) const {
    const fmt::format_int digits(number);
    output.write({digits.data(), digits.size()});
  }
  void operator()(double number) const { output.print("{}", number); }

  // A spreadsheet would run a text that begins as a formula does. The apostrophe stops it, and one
  // goes before an apostrophe too, so that it can be taken off again.
  void operator()(std::string_view text) const {
    const std::size_t first = text.find_first_not_of(' ');
    const bool is_guarded =
        first != std::string_view::npos &&
        std::string_view("=+-@\t\r\n'").find(text[first]) != std::string_view::npos;
    write_quoted(as_utf8(text), is_guarded ? "\"'" : "\"");
  }

  void write_quoted(std::string_view text, std::string_view opening = "\"") const {
    output.write(opening);
    text.find('"') == std::string_view::npos ? output.write(text)
                                             : output.write(replace_all(text, "\"", "\"\""));
    output.write("\"");
  }
};

}  // namespace

void write_csv_line(Output& output, const std::vector<analysis::Value>& values) {
  for (const analysis::Value& value : values) {
    if (&value != values.data()) output.write(",");
    value.visit(FieldWriter{output});
  }
  output.write("\r\n");
}

void write_csv(const Job& job) {
  const analysis::Table& table = *analysis::find_table(job.choice);
  Output output(job.path);
  for (const analysis::Column& column : table.columns)
    output.print("{}{}", column.name, &column != &table.columns.back() ? "," : "\r\n");
  table.for_each_row(job, [&](const analysis::Row& row) { write_csv_line(output, row.values()); });
  output.close();
}

}  // namespace quern::exports
