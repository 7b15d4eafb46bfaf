// SPDX-License-Identifier: Apache-2.0
#include "query/query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "analysis/summarise.hpp"
#include "analysis/tables/json.hpp"
#include "export/job.hpp"
#include "format/affixes.hpp"
#include "model/error.hpp"
#include "session/whole_run.hpp"
#include "text/text.hpp"

namespace quern::query {
namespace {

using analysis::Needs;
using analysis::Value;

// SQLite calls ATTACH read-only, though it makes a file.
int forbid_attach(void* /*data*/, int action, const char* /*first*/, const char* /*second*/,
                  const char* /*database*/, const char* /*trigger*/) {
  return action == SQLITE_ATTACH || action == SQLITE_TRANSACTION ? SQLITE_DENY : SQLITE_OK;
}

[[noreturn]] void reject(sqlite3* database, std::string_view sql) {
  const std::string_view reason = sqlite3_errmsg(database);
  std::string hint;
  if (format::starts_with(reason, "no such table"))
    hint = " To list them: quern query 'SELECT DISTINCT table_name FROM columns'";
  if (format::starts_with(reason, "no such column"))
    hint = " quern --print-tables lists the columns. Text goes in 'single quotes'.";
  if (sql.find_first_of(" \t\n") == std::string_view::npos)
    hint = " The statement comes last, in quotes: quern query RUN 'SELECT * FROM kernels'";
  throw std::runtime_error(fmt::format("the query fails: {}.{}", reason, hint));
}

Value value_of(const analysis::Json& parameter, const std::string& name) {
  if (parameter.is_null()) return {};
  if (parameter.is_boolean()) return parameter.get<bool>();
  if (parameter.is_number_unsigned() && parameter.get<std::uint64_t>() > INT64_MAX)
    return parameter.get<double>();
  if (parameter.is_number_integer()) return parameter.get<std::int64_t>();
  if (parameter.is_number()) return parameter.get<double>();
  if (parameter.is_string()) return from_utf8(parameter.get<std::string>());  // as answers have it
  throw std::runtime_error(fmt::format("the parameter {} must be a text or a number.", name));
}

Value cell_of(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL: return {};
    case SQLITE_INTEGER: return static_cast<std::int64_t>(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string_view(text,
                              static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
  }
}

}  // namespace

Query::Query(std::string sql, const std::string& parameters) : sql_(std::move(sql)) {
  prepare();
  bind_parameters(parameters);
  for (const analysis::Table& table : analysis::tables()) {
    if (database_.is_needed(table, sql_)) tables_.push_back(&table);
  }
}

void Query::prepare() {
  sqlite3* database = database_.get();
  sqlite3_set_authorizer(database, forbid_attach, nullptr);
  // Otherwise a misspelt column in double quotes would pass for a text.
  sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  for (const char* rest = sql_.c_str(); *rest != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database, rest, -1, &prepared, &rest) != SQLITE_OK)
      reject(database, sql_);
    exports::Statement statement(prepared, sqlite3_finalize);
    if (statement && statement_)
      throw std::runtime_error("a query is one statement. Use WITH for its steps.");
    if (statement) statement_ = std::move(statement);
  }
  if (!statement_ || sqlite3_stmt_readonly(statement_.get()) == 0 || column_names().empty())
    throw std::runtime_error(
        "a query must be a SELECT. For a database that you can change: quern export --format "
        "sqlite");
}

void Query::bind_parameters(const std::string& parameters) {
  const auto given = analysis::Json::parse(parameters.empty() ? "{}" : parameters, nullptr, false);
  if (!given.is_object())
    throw std::runtime_error(R"(--params takes a JSON object, such as '{"kernel": "force"}'.)");
  for (int place = 1; place <= sqlite3_bind_parameter_count(statement_.get()); ++place) {
    const char* mark = sqlite3_bind_parameter_name(statement_.get(), place);
    const std::string name = mark != nullptr ? mark : "?";
    const auto found = given.find(name.substr(1));
    if (found == given.end())
      throw std::runtime_error(fmt::format(
          "the parameter {} has no value. Write it as :name, and give it in --params.", name));
    if (exports::bind_value(statement_.get(), place, value_of(*found, name)) != SQLITE_OK)
      reject(database_.get(), sql_);
  }
}

void Query::add_all(const std::vector<std::filesystem::path>& runs,
                    const std::function<void(const std::string&)>& warn) {
  std::vector<std::string> unreadable;
  std::vector<std::string> flawed;
  for (const std::filesystem::path& path : runs) {
    try {
      add(model::open_run(path), path, [&, is_first = true](const std::string& text) mutable {
        if (std::exchange(is_first, false))
          flawed.push_back(fmt::format("{}: {}", path.string(), text));
      });
    } catch (const model::Error& error) {
      unreadable.emplace_back(error.what());
    }
  }
  if (unreadable.size() == runs.size()) throw model::Error(unreadable.front());
  if (!unreadable.empty())
    warn(fmt::format("{} of {} runs cannot be read, and are left out. The first: {}",
                     unreadable.size(), runs.size(), unreadable.front()));
  if (!flawed.empty())
    warn(fmt::format("{} of {} runs lack something. The first is {}", flawed.size(), runs.size(),
                     flawed.front()));
}

void Query::add(const model::Run& run, const std::string& name,
                const std::function<void(const std::string&)>& warn) try {
  const auto any = [&](auto holds) { return std::any_of(tables_.begin(), tables_.end(), holds); };
  const bool uses_trace = any([](const auto* table) { return table->needs >= Needs::trace; });
  analysis::Summary summary = analysis::summarise(run, {}, analysis::Detail::nodes);
  if (summary.has_trace() && any([](const auto* table) { return table->uses_waits(); }))
    session::WholeRun(run).add_waits(summary, /*alone=*/true);
  for (const std::string& warning : exports::warnings_of_missing_data(summary, uses_trace))
    warn(warning);
  for (const analysis::Table* table : tables_) {
    if (table->needs >= Needs::trace && !summary.has_trace())
      warn(fmt::format(
          "{} has no trace, so its table {} is empty. Record one with quern run --trace.", name,
          table->name));
    database_.fill(*table, {summary, &run, {}, warn}, name);
  }
} catch (const exports::WriteError& error) {
  throw std::runtime_error(
      fmt::format("cannot hold the tables of {}: {}. Set TMPDIR to a place with more room, or "
                  "choose ranks with --rank.",
                  name, error.what()));
}

std::vector<std::string> Query::column_names() const {
  std::vector<std::string> names(static_cast<std::size_t>(sqlite3_column_count(statement_.get())));
  for (std::size_t column = 0; column < names.size(); ++column)
    names[column] = sqlite3_column_name(statement_.get(), static_cast<int>(column));
  return names;
}

void Query::for_each_row(const std::function<void(const std::vector<Value>&)>& visit) {
  std::vector<Value> row(column_names().size());
  for (int result = 0; (result = sqlite3_step(statement_.get())) != SQLITE_DONE;) {
    if (result != SQLITE_ROW) reject(database_.get(), sql_);
    for (std::size_t column = 0; column < row.size(); ++column)
      row[column] = cell_of(statement_.get(), static_cast<int>(column));
    visit(row);
  }
}

}  // namespace quern::query
