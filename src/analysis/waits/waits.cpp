// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/waits.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/waits/blame.hpp"
#include "analysis/waits/critical_path.hpp"
#include "analysis/waits/graph.hpp"
#include "analysis/waits/sorting.hpp"
#include "analysis/warnings.hpp"

namespace quern::analysis {
namespace {

using namespace waits;

Seconds seconds(Time time) { return model::Nanoseconds(time); }

/// One member's part of a row of the result. Only a cause has a second time, its delay.
struct Part {
  ProcessId process;
  PathId path;
  std::uint8_t variant;  ///< the kind of a wait, or whether a step is on a GPU
  Time first;
  Time second;
};

struct SiteTime {
  Site site;
  std::uint8_t variant;
  Seconds first;
  Seconds second;
};

Site site_of(const Summary& summary, std::int32_t rank, PathId path) {
  if (path == 0) return {rank, std::nullopt, {}, {}, {}};
  const Path& own = summary.tree[path - 1];
  Site site{rank, own.kind, std::string(own.label), std::string(own.name), {}};
  constexpr std::size_t most_ancestors = 32;
  for (auto above = own.parent; above && site.within.size() < most_ancestors;
       above = summary.at(*above).parent)
    site.within.emplace(site.within.begin(), summary.at(*above).name);
  return site;
}

// Adds up the parts of each rank's executions, on the first member.
std::vector<SiteTime> gather_rows(const Graph& graph, const std::vector<Part>& parts) {
  AllToAll<Part> exchange(graph.group());
  for (const Part& part : parts) exchange.send(0, part);
  std::map<std::tuple<std::int32_t, PathId, std::uint8_t>, std::pair<Time, Time>> sums;
  for (const Part& part : exchange.receive()) {
    auto& [first, second] =
        sums[{graph.summary().processes[part.process].rank.value_or(0), part.path, part.variant}];
    first += part.first;
    second += part.second;
  }
  std::vector<SiteTime> rows;
  for (const auto& [key, sum] : sums) {
    const auto [rank, path, variant] = key;
    if (sum.first > 0)
      rows.push_back(
          {site_of(graph.summary(), rank, path), variant, seconds(sum.first), seconds(sum.second)});
  }
  sort_by(rows, [](const SiteTime& row) { return -row.first; });
  return rows;
}

std::vector<Part> parts_of_waits(const Graph& graph) {
  std::vector<Part> parts;
  for (const ProcessId process : graph.own_processes()) {
    std::map<std::pair<PathId, WaitKind>, Time> sums;
    for (const WaitState& wait : graph.wait_states(process))
      sums[{wait.path, wait.kind}] += wait.length();
    for (const auto& [key, time] : sums)
      parts.push_back({process, key.first, static_cast<std::uint8_t>(key.second), time, 0});
  }
  return parts;
}

std::vector<Waits::Clock> clocks_of(const Graph& graph) {
  std::map<std::string_view, Waits::Clock> by_host;
  for (ProcessId process = 0; process < graph.processes().size(); ++process) {
    const std::string_view host = graph.summary().processes[process].host;
    const ClockFit& fit = graph.fits()[process];
    const Seconds shift = seconds(fit(graph.start_of(process)) - graph.start_of(process));
    Waits::Clock& clock =
        by_host.try_emplace(host, Waits::Clock{std::string(host), {}, 0}).first->second;
    if (std::chrono::abs(shift) > std::chrono::abs(clock.shift))
      clock = {clock.host, shift, fit.scale - 1};
  }
  std::vector<Waits::Clock> clocks;
  clocks.reserve(by_host.size());
  for (auto& [host, clock] : by_host) clocks.push_back(std::move(clock));
  sort_by(clocks, [](const Waits::Clock& clock) { return -std::chrono::abs(clock.shift); });
  return clocks;
}

}  // namespace

Waits analyse_waits(const model::Run& run, const Summary& summary, ProcessGroup& group) {
  const Graph graph(run, summary, group);
  Waits result;
  for (SiteTime& row : gather_rows(graph, parts_of_waits(graph)))
    result.waits.push_back({std::move(row.site), static_cast<WaitKind>(row.variant), row.first});

  std::vector<Part> parts;
  for (const Blame& blame : assign_blame(graph))
    parts.push_back({blame.process, blame.path, 0, blame.waiting, blame.delay});
  for (SiteTime& row : gather_rows(graph, parts))
    result.causes.push_back({std::move(row.site), row.first, row.second});

  parts.clear();
  CriticalPath critical = find_critical_path(graph);
  result.legs = std::move(critical.legs);
  for (const OnPath& step : critical.parts)
    parts.push_back(
        {step.process, step.path, static_cast<std::uint8_t>(step.on_gpu), step.time, 0});
  for (SiteTime& row : gather_rows(graph, parts)) {
    result.critical_path.push_back({std::move(row.site), row.variant != 0, row.first});
    result.critical_length += row.first;
  }

  result.clocks = clocks_of(graph);
  const MessageCounts& own = graph.own_counts();
  result.messages = {sum_over(group, own.matched), sum_over(group, own.unmatched),
                     sum_over(group, own.out_of_order)};
  std::uint64_t damaged = 0;
  for (const ProcessId process : graph.own_processes())
    damaged += graph.events(process).damage ? 1U : 0U;
  result.damaged_traces = sum_over(group, damaged);
  return result;
}

void keep_sites(Waits& waits, const std::function<bool(const Site&)>& keep) {
  const auto sift = [&](auto& list) {
    list.erase(std::remove_if(list.begin(), list.end(),
                              [&](const auto& entry) { return !keep(entry.site); }),
               list.end());
  };
  sift(waits.waits);
  sift(waits.causes);
  sift(waits.critical_path);
}

void keep_only(Waits& waits, const model::Run& run, const std::optional<std::string>& region) {
  keep_sites(waits, [&](const Site& site) {
    return run.includes(site.rank) &&
           (!region || site.name == *region ||
            std::count(site.within.begin(), site.within.end(), *region) > 0);
  });
}

void warn_about_waits(const Waits& waits, std::vector<Warning>& warnings) {
  if (waits.messages.out_of_order > 0) {
    add_warning(
        warnings, "clocks-disagree", waits.messages.out_of_order,
        "Some messages seem to arrive before they were sent, so waits for them are missing. Either "
        "a clock jumped or changed its rate, or others went by MPI calls that quern does not see.");
  }
  if (waits.damaged_traces > 0) {
    add_warning(
        warnings, "trace-damaged", waits.damaged_traces,
        "Part of a process's trace is missing or damaged, and with it the waits of that time.");
  }
}

}  // namespace quern::analysis
