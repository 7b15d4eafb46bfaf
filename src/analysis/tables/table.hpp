// SPDX-License-Identifier: Apache-2.0
// A run as tables that describe themselves.
//
// A table is declared by a function that adds each column to a Row, together with its value for one
// entry. The function is called once with a blank entry, to learn the columns, and then for each
// real one. So it must add the same columns whatever the entry holds.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "analysis/tables/column.hpp"
#include "analysis/tables/value.hpp"

namespace quern::analysis {

class Row;
struct Source;

/// What a table's rows come from. From `trace` on, it is empty without a trace.
enum class Needs : std::uint8_t { summary, waits_if_traced, profiles, trace, waits };

struct Heading {
  /// How the JSON report holds the rows.
  enum class Shape : std::uint8_t {
    list,
    map,        ///< an object, with the first of each row's values as the key of the second
    members,    ///< its only row's values are the report's own
    json_only,  ///< a list that is no table of SQL's
  };

  std::string_view name;
  std::string_view meaning;
  std::string_view first_columns{};  ///< names, each followed by a space, to move to the front
  std::string_view json = name;      ///< empty if the report leaves it out
  Shape shape = Shape::list;
  Needs needs = Needs::summary;

  [[nodiscard]] bool uses_waits() const {
    return needs == Needs::waits || needs == Needs::waits_if_traced;
  }
};

using VisitRow = std::function<void(const Row&)>;

struct Layout : Heading {
  std::vector<Column> columns{};
  std::vector<std::size_t> places{};  ///< in `columns`, in the order of their declaration

  /// The column must exist.
  [[nodiscard]] std::size_t place_of(std::string_view column) const;
};

struct Table : Layout {
  std::vector<Layout> nested{};  ///< of the tables in which each row has rows of its own
  std::function<void(const Source&, const VisitRow&)> for_each_row{};
};

/// The tables that are not nested in another.
const std::vector<Table>& outer_tables();

/// Those that SQL and CSV have, nested or not. The first is that of kernels.
const std::vector<Table>& tables();

/// Null if there is none.
const Table* find_table(std::string_view name);

class Row {
 public:
  /// `describe` gets a Row that takes down its columns.
  static Table declare(const Heading& heading, const std::function<void(Row&)>& describe);

  Row(const Layout& layout, std::size_t number);
  Row(const Table& table, std::size_t number);

  void add(const Column& column, Value value);

  /// To use one row for many entries, in a table that nests no other.
  void start_again() { added_ = 0; }

  /// Unless the condition holds, all that `add_group` adds is absent.
  template <typename AddGroup>
  void add_if(bool condition, const AddGroup& add_group) {
    const bool was_absent = std::exchange(is_absent_, is_absent_ || !condition);
    add_group();
    is_absent_ = was_absent;
  }

  /// Gives this row one row of another table for each entry, through `describe(row, entry)`. Those
  /// rows cannot nest any further.
  template <typename List, typename Describe>
  void nest(const Heading& heading, const List& entries, const Describe& describe) {
    if (declared_ != nullptr) {
      const typename List::value_type blank{};
      return declared_->nested.push_back(declare(heading, [&](Row& row) { describe(row, blank); }));
    }
    const Layout& layout = nested_layout(nested_.size());
    std::vector<Row>& rows = nested_.emplace_back();
    std::size_t count = 0;
    for (const auto& entry : entries) {
      describe(rows.emplace_back(layout, ++count), entry);
      if (rows.back().is_left_out()) rows.pop_back();
    }
  }

  /// Returns whether the function that describes the row may stop.
  bool leave_out_if(bool condition) { return is_left_out_ = condition && declared_ == nullptr; }

  /// The entry's place in its list, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }

  [[nodiscard]] bool is_left_out() const { return is_left_out_; }
  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] const Layout& nested_layout(std::size_t index) const {
    return table_->nested[index];
  }
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }
  [[nodiscard]] const std::vector<std::vector<Row>>& nested() const { return nested_; }

 private:
  const Layout* layout_;
  const Table* table_ = nullptr;  ///< unless the row is nested
  Table* declared_ = nullptr;
  std::size_t number_;
  std::size_t added_ = 0;
  bool is_absent_ = false;
  bool is_left_out_ = false;
  std::vector<Value> values_;
  std::vector<std::vector<Row>> nested_;
};

}  // namespace quern::analysis
