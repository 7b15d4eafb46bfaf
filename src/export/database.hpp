// SPDX-License-Identifier: Apache-2.0
// An SQLite database that takes a run's tables. Whatever fails throws WriteError.
#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "analysis/tables/source.hpp"
#include "analysis/tables/table.hpp"

namespace quern::exports {

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

class Database {
 public:
  /// With an empty path it is in memory, and moves to a temporary file as it grows. With
  /// `holds_many_runs`, each table ends with the column `run`.
  Database(const std::filesystem::path& path, bool holds_many_runs);

  void fill(const analysis::Table& table, const analysis::Source& source,
            std::string_view run = {});

  /// Whether a valid statement would fail without this table, which must still be empty.
  bool is_needed(const analysis::Table& table, const std::string& sql);

  void commit() { execute("COMMIT"); }

  [[nodiscard]] sqlite3* get() const { return database_.get(); }

 private:
  void execute(const std::string& statements);
  Statement prepare_insert(std::string_view table, std::size_t columns);
  void insert(sqlite3_stmt* statement, const std::vector<analysis::Value>& values);
  void create(const analysis::Table& table);
  void list_columns();
  void check(int result) const;

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  bool holds_many_runs_;
};

/// `place` counts from 1. Returns SQLite's result.
int bind_value(sqlite3_stmt* statement, int place, const analysis::Value& value);

}  // namespace quern::exports
