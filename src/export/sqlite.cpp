// SPDX-License-Identifier: Apache-2.0
// All the tables, as an SQLite database.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <memory>

#include "export/formats.hpp"
#include "export/tables.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int column;

  int operator()(std::monostate /*nothing*/) const { return sqlite3_bind_null(statement, column); }
  int operator()(std::int64_t number) const {
    return sqlite3_bind_int64(statement, column, number);
  }
  int operator()(double number) const { return sqlite3_bind_double(statement, column, number); }
  int operator()(std::string_view bytes) const {
    const std::string text = as_utf8(bytes);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's macro
    return sqlite3_bind_text64(statement, column, text.data(), text.size(), SQLITE_TRANSIENT,
                               SQLITE_UTF8);
  }
};

class Database {
 public:
  explicit Database(const std::filesystem::path& path) {
    sqlite3* opened = nullptr;
    const int result =
        sqlite3_open_v2(path.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    check(result);
  }

  void execute(const std::string& statements) {
    check(sqlite3_exec(database_.get(), statements.c_str(), nullptr, nullptr, nullptr));
  }

  void fill(const Table& table, const Job& job) {
    const std::string text =
        fmt::format("INSERT INTO {} VALUES ({})", table.name,
                    fmt::join(std::vector(table.column_names().size(), '?'), ","));
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> insert(prepared,
                                                                            sqlite3_finalize);
    table.list_rows(job, [&](std::initializer_list<Value> row) {
      int column = 0;
      for (const Value& value : row) check(std::visit(Binder{insert.get(), ++column}, value));
      check(sqlite3_step(insert.get()));
      check(sqlite3_reset(insert.get()));
    });
  }

 private:
  void check(int result) const {
    if (result != SQLITE_OK && result != SQLITE_DONE)
      throw WriteError(sqlite3_errmsg(database_.get()));
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace

void write_sqlite(const Job& job) {
  Database database(job.path);
  // A database that is not finished is thrown away, so it needs no journal.
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  for (const Table& table : tables()) {
    database.execute(fmt::format("CREATE TABLE {} ({})", table.name, table.columns));
    if (!table.needs_trace || job.summary.has_trace()) database.fill(table, job);
  }
  database.execute("COMMIT");
}

}  // namespace quern::exports
