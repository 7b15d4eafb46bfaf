// SPDX-License-Identifier: Apache-2.0
#include "analysis/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/stable_order.hpp"
#include "model/error.hpp"

namespace quern::analysis {
namespace {

double executions_of(const Summary& summary) {
  return static_cast<double>(std::max<std::size_t>(summary.executions.size(), 1));
}

Scaling::Run describe(const Summary& summary) {
  Scaling::Run run;
  run.path = summary.path.string();
  run.ranks = summary.job.ranks.size() + summary.job.missing_ranks.size();
  run.threads = std::max(summary.openmp_threads.value_or(1), 1U);
  for (const Rank& rank : summary.job.ranks)
    run.time = std::max(run.time, rank.span / executions_of(summary));
  run.pop = summary.job.efficiency;
  run.complete = summary.complete &&
                 std::none_of(summary.executions.begin(), summary.executions.end(),
                              [](const Execution& execution) { return execution.failed(); });
  if (!(run.time > Seconds{}))
    throw model::Error(fmt::format("{} holds no events. Leave it out.", run.path));
  return run;
}

using Parts = std::map<std::pair<std::string, std::string>, Scaling::Part>;

void add_parts(Parts& parts, const Summary& summary, std::size_t run, std::size_t run_count) {
  const auto ranks = static_cast<double>(summary.job.ranks.size());
  Seconds rest{};
  for (const Rank& rank : summary.job.ranks) rest += rank.span;
  const auto add = [&](std::string_view kind, std::string_view label, std::string_view name,
                       Seconds time) {
    Scaling::Part& part = parts[{std::string(kind), std::string(label)}];
    if (part.times.empty())
      part = {std::string(kind),
              std::string(label),
              std::string(name),
              std::vector<Seconds>(run_count),
              {},
              {},
              {}};
    part.times[run] += time / ranks / executions_of(summary);
    rest -= time;
  };
  for (const Kernel& kernel : summary.kernels)
    add("kernel", kernel.label, kernel.name,
        kernel.device ? kernel.device->charged : kernel.timing.charged);
  for (const MpiCall& call : summary.job.calls) {
    if (!call.is_init_or_finalize()) add("mpi", call.label, call.label, call.timing.charged);
  }
  add("rest", "", "(outside kernels and MPI)", std::max(rest, Seconds{}));
}

}  // namespace

Scaling compare_scaling(std::vector<Summary> summaries, bool is_weak) {
  sort_stably(summaries, [](const Summary& a, const Summary& b) {
    return describe(a).workers() < describe(b).workers();
  });
  Scaling scaling{is_weak, {}, {}};
  Parts parts;
  for (const Summary& summary : summaries) {
    scaling.runs.push_back(describe(summary));
    add_parts(parts, summary, scaling.runs.size() - 1, summaries.size());
  }
  const Scaling::Run base = scaling.runs.front();
  if (base.workers() == scaling.runs.back().workers()) {
    throw model::Error(
        fmt::format("all these runs have {} ranks times threads. Name runs of different sizes.",
                    base.workers()));
  }

  // What the base's time would become in each run, if all were perfect.
  std::vector<double> ideal;
  for (Scaling::Run& run : scaling.runs) {
    const double growth = static_cast<double>(run.workers()) / static_cast<double>(base.workers());
    ideal.push_back(is_weak ? 1 : 1 / growth);
    run.efficiency = base.time * ideal.back() / run.time;
    run.speedup = run.efficiency * growth;
  }
  for (auto& [key, part] : parts) {
    for (std::size_t run = 0; run < ideal.size(); ++run) {
      const bool is_in_both = part.times.front() > Seconds{} && part.times[run] > Seconds{};
      part.efficiencies.push_back(
          is_in_both ? std::optional(part.times.front() * ideal[run] / part.times[run])
                     : std::nullopt);
      if (run == 0 || part.stops_at || !part.efficiencies[run] || !part.efficiencies[run - 1])
        continue;
      const double step = static_cast<double>(scaling.runs[run].workers()) /
                          static_cast<double>(scaling.runs[run - 1].workers());
      const double gain = step * *part.efficiencies[run] / *part.efficiencies[run - 1];
      if (step > 1 && gain - 1 < (step - 1) / 2) part.stops_at = run;
    }
    part.lost = part.times.back() - part.times.front() * ideal.back();
    scaling.parts.push_back(std::move(part));
  }
  sort_stably(scaling.parts, [](const auto& a, const auto& b) { return a.lost > b.lost; });
  return scaling;
}

}  // namespace quern::analysis
