// SPDX-License-Identifier: Apache-2.0
// The ranks of a job side by side, and what they sent each other.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "analysis/stable_order.hpp"
#include "report/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::report {
namespace {

using namespace analysis;

constexpr std::size_t usual_rank_rows = 16;

Seconds longest_span(const Summary& summary) {
  Seconds longest{};
  for (const Rank& rank : summary.job.ranks) longest = std::max(longest, rank.span);
  return longest;
}

void draw_spreads(Printer& out, const Summary& summary,
                  std::vector<std::pair<std::string, Spread>> rows, std::string_view what,
                  const ViewOptions& options) {
  const auto is_elsewhere = [](const auto& row) { return !row.second.is_of_main_job; };
  rows.erase(std::remove_if(rows.begin(), rows.end(), is_elsewhere), rows.end());
  sort_stably(rows, [](const auto& a, const auto& b) {
    return a.second.imbalance() > b.second.imbalance();
  });
  const Seconds span = longest_span(summary);
  Table table{{{"lost"}, {"share"}, {"min"}, {"mean"}, {"max"}, {"slowest"}, {what}}, {}};
  for (auto& [name, spread] : rows) {
    table.rows.push_back({time_text(spread.imbalance()),
                          share_text(span > Seconds{} ? spread.imbalance() / span : 0),
                          time_text(spread.min), time_text(spread.mean), time_text(spread.max),
                          fmt::format("rank {}", spread.slowest_rank), std::move(name)});
  }
  draw_top(out, std::move(table), options, 10);
}

void draw_imbalance(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("Imbalance over ranks");
  std::vector<std::pair<std::string, Spread>> rows;
  rows.reserve(summary.kernels.size());
  for (const Kernel& kernel : summary.kernels)
    rows.emplace_back(shown_name(kernel.label, kernel.name, options), kernel.timing.ranks);
  if (!rows.empty()) draw_spreads(out, summary, std::exchange(rows, {}), "kernel", options);
  for (const Path& path : summary.tree) {
    if (path.kind != Kind::region || path.hidden) continue;
    const std::string above = path.region ? shown_name(summary.at(*path.region).name) + "/" : "";
    rows.emplace_back(above + shown_name(path.name), path.ranks);
  }
  out.gap();
  if (!rows.empty())
    draw_spreads(out, summary, std::move(rows), "region, without its MPI calls", options);
  out.paragraph(
      "Lost is the slowest rank's time over the mean. Where the slowest changes from step to step, "
      "only a trace shows it: see --waits.",
      Ink::faint);
}

void draw_each_rank(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading(summary.jobs.size() > 1 ? fmt::format("Ranks of job {}", summary.job.number)
                                      : "Ranks");
  std::vector<std::string> titles;
  titles.reserve(summary.memory.size());
  for (const Space& space : summary.memory)
    titles.push_back(fmt::format("peak {}", elided(space.name, 16)));
  Table table{{{"rank"}, {"useful"}, {"in MPI"}, {"sent"}}, {}};
  for (const std::string& title : titles) table.columns.push_back({title});
  table.columns.insert(table.columns.end(), {{"resident"}, {"host"}});

  std::vector<const Rank*> ranks;
  ranks.reserve(summary.job.ranks.size());
  for (const Rank& rank : summary.job.ranks) ranks.push_back(&rank);
  const std::size_t most = options.top.value_or(usual_rank_rows);
  const bool is_cut = most != 0 && ranks.size() > most;
  const auto memory_of = [](const Rank* rank) {
    std::uint64_t bytes = 0;
    for (const auto& [space, peak] : rank->peak_bytes) bytes += peak;
    return bytes;
  };
  if (options.sort == SortKey::bytes || is_cut) {
    sort_stably(ranks, [&](const Rank* a, const Rank* b) {
      return options.sort == SortKey::bytes ? memory_of(a) > memory_of(b)
                                            : a->useful() > b->useful();
    });
  }
  for (const Rank* rank : ranks) {
    auto& row = table.rows.emplace_back();
    row = {std::to_string(rank->number), time_text(rank->useful()), time_text(rank->mpi),
           size_text(rank->sent_bytes)};
    for (const Space& space : summary.memory) {
      const auto peak = rank->peak_bytes.find(space.name);
      row.push_back(peak != rank->peak_bytes.end() ? size_text(peak->second) : "-");
    }
    row.insert(row.end(), {rank->peak_resident_bytes ? size_text(*rank->peak_resident_bytes) : "-",
                           std::string(rank->host)});
  }
  draw_top(out, std::move(table), options, usual_rank_rows);
  if (is_cut && options.sort != SortKey::bytes)
    out.paragraph("The busiest come first; --sort bytes goes by memory.", Ink::faint);
}

// Beyond 32 ranks, neighbours share a cell.
void draw_matrix(Printer& out, const std::vector<Link>& links) {
  constexpr std::array<std::string_view, 5> shades{" ·", "░░", "▒▒", "▓▓", "██"};
  std::size_t ranks = 0;
  for (const Link& link : links)
    ranks = std::max(ranks, static_cast<std::size_t>(std::max(link.from, link.to)) + 1);
  const std::size_t step = (ranks + 31) / 32;
  const std::size_t cells = (ranks + step - 1) / step;
  std::map<std::size_t, std::vector<std::optional<std::uint64_t>>> rows;
  std::uint64_t most = 1;
  for (const Link& link : links) {
    auto& cell = rows.try_emplace(static_cast<std::size_t>(link.from) / step, cells)
                     .first->second[static_cast<std::size_t>(link.to) / step];
    cell = cell.value_or(0) + link.bytes + link.accessed_bytes;
    most = std::max(most, *cell);
  }

  const std::size_t width = std::to_string(ranks).size();
  const std::size_t cells_per_number = ranks <= 10 ? 1 : 4;
  std::string line = fmt::format("  {:>{}} ", "to", width + 5);
  for (std::size_t cell = 0; cell < cells; cell += cells_per_number)
    line += fmt::format("{:<{}}", cell * step, 2 * cells_per_number);
  out.line(line.substr(0, line.find_last_not_of(' ') + 1), Ink::faint);
  for (const auto& [from, row] : rows) {
    line = fmt::format("  {} {:>{}} ", from == rows.begin()->first ? "from" : "    ", from * step,
                       width);
    for (const auto& bytes : row) {
      const double fraction = static_cast<double>(bytes.value_or(0)) / static_cast<double>(most);
      line += shades[!bytes             ? 0
                     : fraction > 0.5   ? 4
                     : fraction > 0.125 ? 3
                     : fraction > 0.02  ? 2
                                        : 1];
    }
    out.line(line);
  }
  out.paragraph(
      fmt::format("█ up to {}, ▓ a half of that, ▒ an eighth, ░ a fiftieth{}.", size_text(most),
                  step > 1 ? fmt::format("; a cell is {0} by {0} ranks", step) : ""),
      Ink::faint);
}

void draw_links(Printer& out, std::vector<Link> links, const ViewOptions& options) {
  out.heading("Who sent to whom");
  draw_matrix(out, links);
  out.gap();
  sort_stably(links, [](const Link& a, const Link& b) {
    return a.bytes + a.accessed_bytes > b.bytes + b.accessed_bytes;
  });
  Table table{{{"bytes"}, {"messages"}, {"ranks"}}, {}};
  for (const Link& link : links) {
    const std::string one_sided =
        link.accesses == 0 ? ""
                           : fmt::format(", and {} in {}", size_text(link.accessed_bytes),
                                         count_text(link.accesses, "one-sided call"));
    table.rows.push_back({size_text(link.bytes), count_text(link.messages),
                          fmt::format("{} to {}{}", link.from, link.to, one_sided)});
  }
  draw_top(out, std::move(table), options, 5);
}

}  // namespace

void draw_efficiency(Printer& out, const Summary& summary) {
  if (const auto& efficiency = summary.job.efficiency) {
    out.paragraph(fmt::format("Parallel efficiency {} = load balance {} × communication {}",
                              share_text(efficiency->parallel()),
                              share_text(efficiency->load_balance),
                              share_text(efficiency->communication)));
  }
}

void draw_jobs(Printer& out, const Summary& summary, const ViewOptions& options) {
  if (summary.jobs.size() < 2) return;
  Table table{{{"job"}, {"ranks"}, {"hosts"}, {"time"}, {"efficiency"}, {"command"}}, {}};
  for (const Job& job : summary.jobs) {
    table.rows.push_back({std::to_string(job.number), count_text(job.ranks), count_text(job.hosts),
                          time_text(job.wall),
                          job.efficiency ? share_text(job.efficiency->parallel()) : "-",
                          command_text(job.command)});
  }
  draw_top(out, std::move(table), options, 8);
  out.paragraph(
      fmt::format(
          "Times are of all jobs, and ranks are compared in job {}. --job N shows one alone.",
          summary.job.number),
      Ink::faint);
  out.gap();
}

void draw_ranks(Printer& out, const Summary& summary, const ViewOptions& options) {
  draw_each_rank(out, summary, options);
  draw_efficiency(out, summary);
  if (summary.job.ranks.size() > 1) draw_imbalance(out, summary, options);
}

void draw_mpi(Printer& out, const Summary& summary, const ViewOptions& options) {
  out.heading("MPI calls");
  const bool shows_ranks = summary.job.ranks.size() > 1;
  const auto title = [&](std::string_view text) { return shows_ranks ? text : ""; };
  Table table{{{"time"},
               {"share"},
               {"calls"},
               {"bytes"},
               {"median"},
               {title("rank min")},
               {title("mean")},
               {title("max")},
               {title("in")},
               {"call"}},
              {}};
  for (const auto& [label, bytes, timing] : summary.job.calls) {
    const auto spread = [&](const std::string& text) { return shows_ranks ? text : ""; };
    table.rows.push_back(
        {time_text(std::max(timing.total, timing.charged)),
         share_text(summary.share_of_run(timing.charged)), count_text(timing.calls),
         bytes > 0 ? size_text(bytes) : "", timing.calls > 0 ? time_text(timing.median) : "-",
         spread(time_text(timing.ranks.min)), spread(time_text(timing.ranks.mean)),
         spread(time_text(timing.ranks.max)), spread(std::to_string(timing.ranks.slowest_rank)),
         std::string(label) + (timing.unfinished > 0 ? " (unfinished)" : "")});
  }
  draw_top(out, std::move(table), options);
  if (!summary.job.links.empty()) draw_links(out, summary.job.links, options);
}

}  // namespace quern::report
