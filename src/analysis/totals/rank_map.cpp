// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/rank_map.hpp"

#include <algorithm>
#include <map>

#include "analysis/totals/breakdown.hpp"

namespace quern::analysis {

std::vector<RankRow> map_ranks(const model::Run& run, const Summary& summary) {
  constexpr std::size_t most_kernels = 18;
  constexpr std::size_t most_calls = 6;
  const std::vector<Rank>& ranks = summary.job.ranks;
  if (ranks.size() < 2) return {};

  std::vector<RankRow> rows;
  std::map<std::pair<Kind, std::string_view>, std::size_t> row_numbers;
  const auto add_row = [&](Kind kind, std::string_view label, std::string_view name) {
    if (row_numbers.try_emplace({kind, label}, rows.size()).second)
      rows.push_back({kind, name, std::vector<Seconds>(ranks.size())});
  };
  for (const Kernel& kernel : summary.kernels) {
    if (rows.size() < most_kernels && kernel.origin != Origin::kokkos)
      add_row(kernel.kind, kernel.label, kernel.name);
  }
  const std::size_t most_rows = rows.size() + most_calls;
  for (const MpiCall& call : summary.job.calls) {
    if (rows.size() < most_rows) add_row(Kind::mpi_call, call.label, call.label);
  }

  std::map<std::filesystem::path, const Process*> entries;
  for (const Process& entry : summary.processes) entries[entry.file] = &entry;
  model::for_each_process(run, [&](const model::Process& process) {
    const auto entry = entries.find(process.file);
    const auto rank = std::partition_point(ranks.begin(), ranks.end(), [&](const Rank& each) {
      return each.number < process.rank.value_or(0);
    });
    if (entry == entries.end() || rank == ranks.end() || process.job != summary.job.number) return;
    for (const Cost& cost : break_down(process, *entry->second)) {
      if (!cost.path) continue;
      const Path& path = summary.at(*cost.path);
      const auto row = row_numbers.find({path.kind, path.label});
      if (row == row_numbers.end()) continue;
      rows[row->second].times[static_cast<std::size_t>(rank - ranks.begin())] +=
          path.device > Seconds{} ? cost.device_self : cost.total;
    }
  });
  return rows;
}

}  // namespace quern::analysis
