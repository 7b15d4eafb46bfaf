// SPDX-License-Identifier: Apache-2.0
#include "export/database.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/tables/json.hpp"
#include "export/formats.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using analysis::Unit;
using analysis::Value;

struct Binder {
  sqlite3_stmt* statement;
  int place;

  int operator()(Value::Null /*null*/) const { return sqlite3_bind_null(statement, place); }
  int operator()(bool flag) const { return sqlite3_bind_int(statement, place, flag ? 1 : 0); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, place, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, place, number); }
  int operator()(std::string_view bytes) const { return bind_text(as_utf8(bytes)); }
  int operator()(const Value::List& list) const {
    return bind_text(analysis::json_of(list).dump());
  }

  [[nodiscard]] int bind_text(const std::string& text) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's macro
    return sqlite3_bind_text64(statement, place, text.data(), text.size(), SQLITE_TRANSIENT,
                               SQLITE_UTF8);
  }
};

std::string_view sql_type_of(const analysis::Column& column) {
  if (column.unit == Unit::text || column.unit == Unit::list) return "TEXT";
  return column.is_whole() || column.unit == Unit::flag ? "INTEGER" : "REAL";
}

}  // namespace

int bind_value(sqlite3_stmt* statement, int place, const Value& value) {
  return value.visit(Binder{statement, place});
}

Database::Database(const std::filesystem::path& path, bool holds_many_runs)
    : holds_many_runs_(holds_many_runs) {
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  check(result);
  // A database that is not finished is thrown away, so it needs no journal.
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  if (path.empty()) execute("PRAGMA cache_size = -131072");  // KiB
  execute("BEGIN");
  for (const analysis::Table& table : analysis::tables()) create(table);
  list_columns();
}

void Database::create(const analysis::Table& table) {
  std::vector<std::string> columns;
  for (const analysis::Column& column : table.columns) {
    const bool is_key = column.name == "id" && !holds_many_runs_;
    columns.push_back(
        fmt::format("\"{}\" {}{}", column.name, sql_type_of(column), is_key ? " PRIMARY KEY" : ""));
  }
  if (holds_many_runs_) columns.emplace_back("run TEXT");
  execute(fmt::format("CREATE TABLE {} ({})", table.name, fmt::join(columns, ", ")));
}

// SQLite's authorizer could name the tables, but it misses one that is only joined with USING.
bool Database::is_needed(const analysis::Table& table, const std::string& sql) {
  execute(fmt::format("DROP TABLE {}", table.name));
  sqlite3_stmt* prepared = nullptr;
  int result = SQLITE_OK;
  for (const char* rest = sql.c_str(); result == SQLITE_OK && prepared == nullptr && *rest != '\0';)
    result = sqlite3_prepare_v2(get(), rest, -1, &prepared, &rest);
  sqlite3_finalize(prepared);
  create(table);
  return result != SQLITE_OK;
}

void Database::list_columns() {
  execute(
      "CREATE TABLE columns (table_name TEXT, name TEXT, unit TEXT, combines TEXT, more_is TEXT, "
      "meaning TEXT)");
  const Statement statement = prepare_insert("columns", 6);
  for (const analysis::Table& table : analysis::tables()) {
    for (const analysis::Column& column : table.columns)
      insert(statement.get(), {table.name, column.name, name_of(column.unit),
                               name_of(column.combine), name_of(column.more), column.meaning});
  }
}

void Database::fill(const analysis::Table& table, const analysis::Source& source,
                    std::string_view run) {
  const std::size_t columns = table.columns.size() + (holds_many_runs_ ? 1 : 0);
  const Statement statement = prepare_insert(table.name, columns);
  if (holds_many_runs_) check(bind_value(statement.get(), static_cast<int>(columns), run));
  table.for_each_row(source,
                     [&](const analysis::Row& row) { insert(statement.get(), row.values()); });
}

Statement Database::prepare_insert(std::string_view table, std::size_t columns) {
  const std::string text =
      fmt::format("INSERT INTO {} VALUES ({})", table, fmt::join(std::vector(columns, '?'), ","));
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(get(), text.c_str(), -1, &prepared, nullptr));
  return {prepared, sqlite3_finalize};
}

void Database::insert(sqlite3_stmt* statement, const std::vector<Value>& values) {
  int place = 0;
  for (const Value& value : values) check(bind_value(statement, ++place, value));
  check(sqlite3_step(statement));
  check(sqlite3_reset(statement));
}

void Database::execute(const std::string& statements) {
  check(sqlite3_exec(get(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Database::check(int result) const {
  if (result != SQLITE_OK && result != SQLITE_DONE) throw WriteError(sqlite3_errmsg(get()));
}

void write_sqlite(const Job& job) {
  Database database(job.path, /*holds_many_runs=*/false);
  for (const analysis::Table& table : analysis::tables()) database.fill(table, job);
  database.commit();
}

}  // namespace quern::exports
