// SPDX-License-Identifier: Apache-2.0
// One table as CSV, by RFC 4180, with a line of column names.
#include <fmt/ranges.h>

#include <algorithm>

#include "export/formats.hpp"
#include "export/output.hpp"
#include "export/tables.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

struct FieldWriter {
  Output& output;

  void operator()(std::monostate /*nothing*/) const {}
  void operator()(std::int64_t number) const { output.print("{}", number); }
  void operator()(double number) const { output.print("{}", number); }

  // A spreadsheet would run a text that begins as a formula does. The apostrophe stops it, and one
  // goes before an apostrophe too, so that it can be taken off again.
  void operator()(std::string_view text) const {
    const std::size_t first = text.find_first_not_of(' ');
    const bool is_guarded =
        first != std::string_view::npos &&
        std::string_view("=+-@\t\r\n'").find(text[first]) != std::string_view::npos;
    output.write(is_guarded ? "\"'" : "\"");
    output.write(replace_all(as_utf8(text), "\"", "\"\""));
    output.write("\"");
  }
};

}  // namespace

void write_csv(const Job& job) {
  const Table& table = *std::find_if(tables().begin(), tables().end(),
                                     [&](const Table& each) { return each.name == job.choice; });
  Output output(job.path);
  output.print("{}\r\n", fmt::join(table.column_names(), ","));
  table.list_rows(job, [&](std::initializer_list<Value> row) {
    for (const Value& value : row) {
      if (&value != row.begin()) output.write(",");
      std::visit(FieldWriter{output}, value);
    }
    output.write("\r\n");
  });
  output.close();
}

}  // namespace quern::exports
