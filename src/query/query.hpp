// SPDX-License-Identifier: Apache-2.0
// One SQL statement over the tables of some runs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "export/database.hpp"
#include "model/run.hpp"

namespace quern::query {

class Query {
 public:
  /// `parameters` is empty, or a JSON object with a value for each :name in the statement. Throws
  /// if either is wrong, before any run has been read.
  Query(std::string sql, const std::string& parameters);

  /// Loads the tables that the statement names. Their column `run` gets `name`.
  void add(const model::Run& run, const std::string& name,
           const std::function<void(const std::string&)>& warn);

  /// The same for many runs, such as a centre's. Those that cannot be read are left out, and each
  /// kind of trouble is told once. No program's files are opened. Throws if no run can be read.
  void add_all(const std::vector<std::filesystem::path>& runs,
               const std::function<void(const std::string&)>& warn);

  [[nodiscard]] std::vector<std::string> column_names() const;

  /// Runs the statement. Its text is as the tables have it, with bytes that are not UTF-8 escaped.
  void for_each_row(const std::function<void(const std::vector<analysis::Value>&)>& visit);

 private:
  void prepare();
  void bind_parameters(const std::string& parameters);

  std::string sql_;
  exports::Database database_{{}, /*holds_many_runs=*/true};
  exports::Statement statement_{nullptr, sqlite3_finalize};
  std::vector<const analysis::Table*> tables_;  ///< those that the statement reads
};

}  // namespace quern::query
