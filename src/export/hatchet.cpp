// SPDX-License-Identifier: Apache-2.0
// The JSON that Hatchet reads from Caliper: a tree, and a row for each of its nodes and each rank.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/totals/breakdown.hpp"
#include "export/formats.hpp"
#include "export/output.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

/// The program is node 0.
std::size_t node_of(std::optional<PathIndex> path) {
  return path ? static_cast<std::size_t>(*path) + 1 : 0;
}

void write_head(Output& output, const Summary& summary, bool has_ranks) {
  std::vector<std::string_view> columns{
      "Node order",     "calls", "sum#time.duration", "inclusive#sum#time.duration", "gpu time",
      "gpu time (inc)", "bytes"};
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
        json_string(or_unnamed(path.name)), node_of(path.parent));
  }
  output.write(
      "],\n"
      R"("data":[)");
}

/// The rows of one rank, summed over its threads and executions.
class RankRows {
 public:
  void add(const Cost& cost) {
    Row& row = rows_[node_of(cost.path)];
    row.calls += cost.calls;
    row.bytes += cost.bytes;
    row.self += cost.self;
    row.total += cost.total;
    row.device_self += cost.device_self;
  }

  void write(Output& output, const Summary& summary, const char*& separator,
             const std::string& rank) {
    // Children have higher numbers, and so are finished before their parents.
    for (auto entry = rows_.rbegin(); entry != rows_.rend(); ++entry) {
      auto& [node, row] = *entry;
      row.device += row.device_self;
      if (node != 0) rows_[node_of(summary.tree[node - 1].parent)].device += row.device;
    }
    for (const auto& [node, row] : rows_) {
      output.print("{0}[{1},{1},{2},{3:.9f},{4:.9f},{5:.9f},{6:.9f},{7}{8}]",
                   std::exchange(separator, ",\n"), node, row.calls, row.self.count(),
                   row.total.count(), row.device_self.count(), row.device.count(), row.bytes, rank);
    }
    rows_.clear();
  }

 private:
  struct Row {
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
    Seconds self{};
    Seconds total{};
    Seconds device_self{};
    Seconds device{};
  };

  std::map<std::size_t, Row> rows_;
};

}  // namespace

void write_hatchet(const Job& job) {
  const std::vector<Process>& processes = job.summary.processes;
  const bool has_ranks = std::any_of(processes.begin(), processes.end(),
                                     [](const Process& process) { return process.rank > 0; });
  Output output(job.path);
  write_head(output, job.summary, has_ranks);

  RankRows rows;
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
