// SPDX-License-Identifier: Apache-2.0
// The heat map of ranks and the communication matrix. In a large job, neighbours share a cell.
#include <algorithm>
#include <map>

#include "report/html/parts.hpp"
#include "report/views.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t most_heat_columns = 1024;
constexpr std::size_t widest_matrix = 128;

std::size_t divided_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

// A cell has the greatest of its ranks, since one slow rank is what the reader looks for.
template <typename Value>
Json heat_row(std::string_view name, std::string_view kind, const std::vector<Rank>& ranks,
              Value value_of) {
  const std::size_t step = divided_up(ranks.size(), most_heat_columns);
  std::vector<double> cells(divided_up(ranks.size(), step));
  std::size_t greatest = 0;
  double sum = 0;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    cells[index / step] = std::max(cells[index / step], value_of(index));
    sum += value_of(index);
    if (value_of(index) > value_of(greatest)) greatest = index;
  }
  return {{"name", page_text(shown_name(name))},
          {"kind", kind},
          {"mean", sum / static_cast<double>(ranks.size())},
          {"max", value_of(greatest)},
          {"max_rank", ranks[greatest].number},
          {"cells", cells}};
}

Json matrix_data(const JobSummary& job) {
  std::size_t size = static_cast<std::size_t>(std::max(job.ranks.back().number, 0)) + 1;
  for (const Link& link : job.links)
    size = std::max(size, static_cast<std::size_t>(std::max(link.to, 0)) + 1);
  const std::size_t step = divided_up(size, widest_matrix);
  std::map<std::pair<std::size_t, std::size_t>, Link> cells;
  for (const Link& link : job.links) {
    if (link.from < 0 || link.to < 0) continue;
    Link& cell = cells[{static_cast<std::size_t>(link.from) / step,
                        static_cast<std::size_t>(link.to) / step}];
    cell.bytes += link.bytes + link.accessed_bytes;
    cell.messages += link.messages + link.accesses;
  }
  return {{"size", size}, {"step", step}, {"cells", array_of(cells, [](const auto& cell) {
                                             return Json::array(
                                                 {cell.first.first, cell.first.second,
                                                  cell.second.bytes, cell.second.messages});
                                           })}};
}

}  // namespace

Json ranks_data(const Summary& summary, const std::vector<RankRow>& rows) {
  const JobSummary& job = summary.job;
  const std::vector<Rank>& ranks = job.ranks;
  if (ranks.size() < 2) return {};
  Json heat = Json::array();
  heat.push_back(heat_row("all time outside MPI", "total", ranks,
                          [&](std::size_t at) { return ranks[at].useful().count(); }));
  if (has_mpi(summary))
    heat.push_back(heat_row("all time in MPI", "total", ranks,
                            [&](std::size_t at) { return ranks[at].mpi.count(); }));
  for (const RankRow& row : rows)
    heat.push_back(heat_row(row.name, format::name_of(row.kind), ranks,
                            [&](std::size_t at) { return row.times[at].count(); }));
  for (std::size_t index = 0; index < std::min<std::size_t>(summary.memory.size(), 3); ++index) {
    const std::string_view space = summary.memory[index].name;
    heat.push_back(
        heat_row("peak " + std::string(space) + " memory", "bytes", ranks, [&](std::size_t at) {
          const auto peak = ranks[at].peak_bytes.find(space);
          return peak != ranks[at].peak_bytes.end() ? static_cast<double>(peak->second) : 0;
        }));
  }
  Json columns = Json::array();
  const std::size_t step = divided_up(ranks.size(), most_heat_columns);
  for (std::size_t first = 0; first < ranks.size(); first += step)
    columns.push_back(
        Json::array({ranks[first].number, ranks[std::min(first + step, ranks.size()) - 1].number,
                     page_text(ranks[first].host, 40)}));
  const Json which{{"number", job.number}, {"count", summary.jobs.size()}};
  return {{"count", ranks.size()},
          {"job", summary.jobs.size() > 1 ? which : Json()},
          {"efficiency", json_of(job.efficiency)},
          {"columns", columns},
          {"rows", heat},
          {"matrix", matrix_data(job)}};
}

}  // namespace quern::report
