// SPDX-License-Identifier: Apache-2.0
#include "analysis/tables/table.hpp"

#include <algorithm>
#include <array>

#include "analysis/stable_order.hpp"
#include "analysis/tables/declarations.hpp"
#include "format/affixes.hpp"
#include "text/text.hpp"

namespace quern::analysis {

std::string title_of(const Column& column) {
  if (!column.title.empty()) return std::string(column.title);
  std::string_view name = column.name;
  for (const std::string_view unit : {"_s", "_ns", "_bytes"}) {
    if (format::ends_with(name, unit)) name.remove_suffix(unit.size());
  }
  return replace_all(name, "_", " ");
}

std::string_view name_of(Unit unit) {
  constexpr std::array names{"text",  "flag",        "list",    "id",    "count",
                             "bytes", "nanoseconds", "seconds", "share", "number"};
  return names[static_cast<std::size_t>(unit)];
}

std::string_view name_of(Combine combine) {
  constexpr std::array names{"", "sum", "least", "greatest", "pooled", "derived"};
  return names[static_cast<std::size_t>(combine)];
}

std::string_view name_of(More more) {
  constexpr std::array names{"", "worse", "better"};
  return names[static_cast<std::size_t>(more)];
}

std::size_t Layout::place_of(std::string_view column) const {
  std::size_t place = 0;
  while (columns.at(place).name != column) ++place;
  return place;
}

Row::Row(const Layout& layout, std::size_t number)
    : layout_(&layout), number_(number), values_(layout.columns.size()) {}

Row::Row(const Table& table, std::size_t number) : Row(static_cast<const Layout&>(table), number) {
  table_ = &table;
}

void Row::add(const Column& column, Value value) {
  if (declared_ != nullptr) return declared_->columns.push_back(column);
  values_[layout_->places[added_++]] = is_absent_ ? Value::Absent{} : std::move(value);
}

Table Row::declare(const Heading& heading, const std::function<void(Row&)>& describe) {
  Table declared{{heading}};
  Row row(declared, 0);
  row.declared_ = &declared;
  describe(row);

  Table table = declared;
  const std::string first = " " + std::string(heading.first_columns);
  const auto rank_of = [&](const Column& column) {
    return first.find(" " + std::string(column.name) + " ");
  };
  sort_stably(table.columns,
              [&](const Column& a, const Column& b) { return rank_of(a) < rank_of(b); });
  for (const Column& column : declared.columns) table.places.push_back(table.place_of(column.name));
  return table;
}

const std::vector<Table>& outer_tables() {
  static const std::vector<Table> all = [] {
    std::vector<Table> list;
    for (const auto add :
         {add_call_tables, add_run_tables, add_memory_tables, add_device_tables, add_job_tables,
          add_sample_tables, add_prediction_tables, add_trace_tables})
      add(list);
    return list;
  }();
  return all;
}

const std::vector<Table>& tables() {
  static const std::vector<Table> all = [] {
    std::vector<Table> list;
    for (const Table& outer : outer_tables()) {
      if (outer.shape == Heading::Shape::json_only) continue;
      list.push_back(outer);
      for (std::size_t index = 0; index < outer.nested.size(); ++index) {
        if (outer.nested[index].shape == Heading::Shape::json_only) continue;
        list.emplace_back(Table{outer.nested[index]}).for_each_row =
            [&outer, index](const Source& source, const VisitRow& visit) {
              outer.for_each_row(source, [&](const Row& row) {
                for (const Row& inner : row.nested()[index]) visit(inner);
              });
            };
      }
    }
    return list;
  }();
  return all;
}

const Table* find_table(std::string_view name) {
  const auto found = std::find_if(tables().begin(), tables().end(),
                                  [&](const Table& table) { return table.name == name; });
  return found != tables().end() ? &*found : nullptr;
}

}  // namespace quern::analysis
