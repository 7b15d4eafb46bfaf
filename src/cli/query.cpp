// SPDX-License-Identifier: Apache-2.0
// quern query: answers an SQL statement from the tables of some runs.
#include "query/query.hpp"

#include <memory>
#include <set>
#include <system_error>

#include "cli/flags.hpp"
#include "query/answer.hpp"
#include "session/complain.hpp"

namespace quern::cli {
namespace {

struct QueryArguments {
  std::vector<std::string> words;  ///< the runs, and then the statement
  RunChoice run;
  std::string parameters;
  bool csv = false;
  bool json = false;
  std::size_t top = 100;
};

int answer(QueryArguments arguments) {
  if (arguments.words.empty())
    throw std::runtime_error(
        "give a statement, as in: quern query 'SELECT name, calls FROM kernels'");
  if (arguments.csv && arguments.json) throw std::runtime_error("choose one of --csv and --json.");
  query::Query query(arguments.words.back(), arguments.parameters);
  arguments.words.pop_back();
  if (arguments.words.empty()) arguments.words.push_back(model::newest_run(".").lexically_normal());

  std::set<std::string> added;
  for (const std::string& path : arguments.words) {
    arguments.run.path = path;
    if (!added.insert(path).second) continue;
    const std::vector<std::filesystem::path> runs = model::runs_in(path);
    if (runs.empty()) {
      query.add(arguments.run.open(), path, session::complain);
    } else if (arguments.run.ranks.empty() && !arguments.run.job) {
      query.add_all(runs, session::complain);
    } else {
      throw std::runtime_error("--rank and --job are for single runs, and " + path +
                               " is a folder of runs.");
    }
  }
  try {
    if (arguments.csv) {
      query::print_csv(query);
    } else if (arguments.json) {
      query::print_json(query);
    } else {
      query::print_table(query, arguments.top);
    }
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write the output");
  }
  return 0;
}

}  // namespace

Command query_command() {
  const auto shared = std::make_shared<QueryArguments>();
  QueryArguments& arguments = *shared;
  using Text = const std::string&;
  std::vector<Flag> flags{
      {"RUN...", "RUN",
       "Runs, packs or folders of runs, and last the SQL statement; without a run, the newest here",
       [&](Text word) { arguments.words.push_back(word); }},
      {"--params", "JSON", R"(Values for the statement's :names, as in {"kernel": "force"})",
       [&](Text text) { arguments.parameters = text; }},
      arguments.run.rank_flag(),
      arguments.run.job_flag(),
      switch_for(arguments.csv, "--csv", "All rows, as CSV"),
      switch_for(arguments.json, "--json", "All rows, as one JSON object"),
      {"--top", "N", "Rows of the text table (default 100); 0 for all",
       [&](Text text) { arguments.top = whole_number(text, 0); }},
  };
  return {"query",
          "[RUN...] 'SQL' [OPTIONS]",
          "Answer a question in SQL from the tables of some runs",
          std::move(flags),
          false,
          [shared](const std::vector<std::string>& /*program*/) { return answer(*shared); }};
}

}  // namespace quern::cli
