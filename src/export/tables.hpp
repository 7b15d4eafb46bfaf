// SPDX-License-Identifier: Apache-2.0
// The run as tables, for CSV and SQLite alike. docs/reference/exports.md describes their columns.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <variant>
#include <vector>

#include "export/job.hpp"

namespace quern::exports {

/// Nothing, a whole number, a real one, or any bytes.
using Value = std::variant<std::monostate, std::int64_t, double, std::string_view>;
using AddRow = std::function<void(std::initializer_list<Value>)>;

struct Table {
  std::string_view name;
  std::string_view columns;  ///< as SQL declares them: "name TYPE, name TYPE"
  bool needs_trace;
  void (*list_rows)(const Job& job, const AddRow& add);

  [[nodiscard]] std::vector<std::string_view> column_names() const;
};

/// The first is the default.
const std::vector<Table>& tables();

}  // namespace quern::exports
