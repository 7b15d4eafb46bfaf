// SPDX-License-Identifier: Apache-2.0
// A summary as the JSON object that docs/reference/tables.md describes.
#include "report/json.hpp"

#include <utility>

#include "analysis/tables/declarations.hpp"
#include "report/json_parts.hpp"

namespace quern::report {
namespace {

/// Writes one member at a time, so that a report of a million rows is never in memory as JSON.
class ObjectWriter {
 public:
  explicit ObjectWriter(std::ostream& stream) : stream_(stream) {}

  void members(const Json& object) {
    for (const auto& [key, value] : object.items()) {
      if (!value.is_array() || value.empty() || !value.front().is_object()) {
        begin(key) << value;
        continue;
      }
      begin(key) << '[';
      for (const Json& entry : value) add_to_list(entry);
      end_list();
    }
  }

  void rows(const analysis::Table& table, const analysis::Summary& summary) {
    begin(table.json) << '[';
    table.for_each_row({summary},
                       [&](const analysis::Row& row) { add_to_list(analysis::json_of(row)); });
    end_list();
  }

  void end() { stream_ << "\n}\n"; }

 private:
  std::ostream& begin(std::string_view key) {
    return stream_ << std::exchange(separator_, ",") << "\n  \"" << key << "\": ";
  }
  void add_to_list(const Json& entry) {
    stream_ << (std::exchange(has_entries_, true) ? ",\n    " : "\n    ") << entry;
  }
  void end_list() { stream_ << (std::exchange(has_entries_, false) ? "\n  ]" : "]"); }

  std::ostream& stream_;
  const char* separator_ = "{";
  bool has_entries_ = false;
};

}  // namespace

Json json_of(const analysis::Warning& warning) {
  return analysis::json_of_columns(
      [&](analysis::Row& row) { analysis::describe_warning(row, {}, warning); });
}

Json json_of(const std::optional<analysis::Efficiency>& efficiency) {
  return analysis::json_of_columns(
             [&](analysis::Row& row) { analysis::describe_efficiency(row, efficiency); })
      .at("efficiency");
}

void write_json(std::ostream& stream, const Json& object) {
  ObjectWriter writer(stream);
  writer.members(object);
  writer.end();
}

void write_json(std::ostream& stream, const analysis::Summary& summary) {
  using Shape = analysis::Heading::Shape;
  ObjectWriter writer(stream);
  writer.members({{"schema", schema}});
  for (const analysis::Table& table : analysis::outer_tables()) {
    if (table.shape == Shape::members) {
      writer.members(analysis::json_of(table, summary));
    } else if (table.shape == Shape::map) {
      writer.members({{table.json, analysis::json_of(table, summary)}});
    } else if (!table.json.empty()) {
      writer.rows(table, summary);
    }
  }
  writer.end();
}

}  // namespace quern::report
