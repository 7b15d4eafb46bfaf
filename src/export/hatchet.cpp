// SPDX-License-Identifier: Apache-2.0
// The JSON that Hatchet reads from Caliper: a tree, and a row for each of its nodes and each rank.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/tables/declarations.hpp"
#include "export/formats.hpp"
#include "export/output.hpp"
#include "export/own_costs.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

// Hatchet takes these names of Caliper's for "time" and "time (inc)".
std::string_view hatchet_name_of(const Column& column) {
  return column.name == "self_s"          ? "sum#time.duration"
         : column.name == "device_self_s" ? "gpu time"
                                          : column.name;
}

void write_head(Output& output, const Summary& summary, const OwnCosts& costs, bool has_ranks) {
  std::vector<std::string_view> columns{"Node order", "inclusive#sum#time.duration",
                                        "gpu time (inc)"};
  for (const Column& column : costs.columns()) columns.push_back(hatchet_name_of(column));
  if (has_ranks) columns.emplace_back("mpi.rank");
  output.print(R"({{"columns":["path","{}"],)"
               "\n",
               fmt::join(columns, R"(",")"));
  output.print(
      R"("column_metadata":[{{"is_value":false}},{}],)"
      "\n",
      fmt::join(std::vector<std::string_view>(columns.size(), R"({"is_value":true})"), ","));
  output.print(R"("nodes":[{{"label":{},"column":"path"}})", json_string(program_of(summary)));
  for (const Path& path : summary.tree) {
    output.print(
        ",\n"
        R"({{"label":{},"column":"path","parent":{}}})",
        json_string(or_unnamed(path.name)), id_of(path.parent));
  }
  output.write(
      "],\n"
      R"("data":[)");
}

/// The rows of one rank, summed over its threads and executions.
class RankRows {
 public:
  explicit RankRows(const OwnCosts& costs) : costs_(costs) {}

  void add(const Cost& cost) {
    Sums& sums = rows_[id_of(cost.path)];
    sums.total += cost.total;
    sums.device += cost.device_self;
    const std::vector<double> values = costs_.values_of(cost);
    sums.own.resize(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) sums.own[index] += values[index];
  }

  void write(Output& output, const Summary& summary, const char*& separator,
             const std::string& rank) {
    // Children have higher numbers, and so are finished before their parents. The program is node
    // 0.
    for (auto entry = rows_.rbegin(); entry != rows_.rend(); ++entry) {
      if (entry->first != 0)
        rows_[id_of(summary.tree[entry->first - 1].parent)].device += entry->second.device;
    }
    for (auto& [node, sums] : rows_) {
      output.print("{0}[{1},{1},{2:.9f},{3:.9f}", std::exchange(separator, ",\n"), node,
                   sums.total.count(), sums.device.count());
      sums.own.resize(costs_.columns().size());
      for (std::size_t index = 0; index < sums.own.size(); ++index)
        output.print(",{:.{}f}", sums.own[index], costs_.columns()[index].is_whole() ? 0 : 9);
      output.print("{}]", rank);
    }
    rows_.clear();
  }

 private:
  struct Sums {
    Seconds total{};  ///< this and the next include the children's
    Seconds device{};
    std::vector<double> own;
  };

  const OwnCosts& costs_;
  std::map<std::size_t, Sums> rows_;
};

}  // namespace

void write_hatchet(const Job& job) {
  const std::vector<Process>& processes = job.summary.processes;
  const bool has_ranks = std::any_of(processes.begin(), processes.end(),
                                     [](const Process& process) { return process.rank > 0; });
  Output output(job.path);
  const OwnCosts costs(job.summary);
  write_head(output, job.summary, costs, has_ranks);

  RankRows rows(costs);
  std::int32_t rank = 0;
  const char* separator = "\n";
  const auto write_rank = [&] {
    rows.write(output, job.summary, separator, has_ranks ? fmt::format(",{}", rank) : "");
  };
  for_each_process(job, [&](const model::Process& process, const Process& entry) {
    if (entry.rank.value_or(0) != rank) write_rank();
    rank = entry.rank.value_or(0);
    for (const Cost& cost : break_down(process, entry)) rows.add(cost);
  });
  write_rank();
  output.write("]}\n");
  output.close();
}

}  // namespace quern::exports
