// SPDX-License-Identifier: Apache-2.0
#include "analysis/summarise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "analysis/advice/advice.hpp"
#include "analysis/causal/experiment_totals.hpp"
#include "analysis/explain/explainer.hpp"
#include "analysis/names/type_names.hpp"
#include "analysis/samples/sample_totals.hpp"
#include "analysis/selection.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/time_steps.hpp"
#include "analysis/totals/launch_sites.hpp"
#include "analysis/totals/memory.hpp"
#include "analysis/totals/ranks.hpp"
#include "analysis/totals/times.hpp"
#include "analysis/warnings.hpp"
#include "format/affixes.hpp"
#include "model/error.hpp"
#include "options/values.hpp"

namespace quern::analysis {
namespace {

// A forked child, or a program with only annotations, has no Kokkos of its own to finalise.
bool is_complete(const model::Process& process) {
  const auto is_open_mpi_call = [](const model::Node& node) {
    return node.kind == Kind::mpi_call && node.open_for;
  };
  return !process.damage &&
         std::none_of(process.nodes.begin(), process.nodes.end(), is_open_mpi_call) &&
         (process.finalised || (process.exited && !process.initialised));
}

bool has_only_mpi(const model::Process& process) {
  const auto is_mpi_call = [](const model::Node& node) { return node.kind == Kind::mpi_call; };
  return !process.value_of(format::key::silent_kokkos) &&
         std::any_of(process.nodes.begin(), process.nodes.end(), is_mpi_call);
}

Resources resources_of(const model::Process& process, Labels& labels) {
  Resources resources;
  resources.threads = process.number_of(format::key::openmp_threads).value_or(1);
  if (const auto bound = process.number_of(format::key::openmp_bound))
    resources.are_bound = *bound != 0;
  resources.cpus = labels.keep(process.value_of(format::key::cpus).value_or(""));
  resources.host_cpus = process.number_of(format::key::host_cpus).value_or(0);
  resources.cpu_wait =
      std::chrono::milliseconds(process.number_of(format::key::cpu_wait_ms).value_or(0));
  if (const auto gpus = process.value_of(format::key::gpus)) {
    for (const std::string_view gpu : model::split_fields(*gpus))
      resources.gpus.push_back(labels.keep(gpu));
  }
  for (const model::Device& device : process.devices)
    resources.gpus_busy[device.number] = device.busy;
  return resources;
}

Process describe(const model::Process& process, Labels& labels) {
  Process entry;
  entry.file = process.file;
  entry.traced = process.trace.has_value();
  entry.host = labels.keep(process.host);
  entry.pid = process.pid;
  entry.rank = process.rank;
  entry.forked_from = process.forked_from;
  entry.execution = process.execution;
  entry.job = labels.keep(process.value_of(format::key::job).value_or(""));
  entry.job_number = process.job;
  entry.uses_mpi = process.value_of(format::key::mpi_family).has_value();
  for (const std::string_view word : process.command) entry.command.push_back(labels.keep(word));
  entry.started_unix = process.started_unix;
  entry.duration = process.duration;
  entry.without_kokkos = process.initialised_at +
                         (process.finalised ? process.duration - process.finalised_at : Seconds{});
  entry.resources = resources_of(process, labels);
  entry.complete = is_complete(process);
  entry.snapshot = process.snapshot;
  entry.counts_cycles = process.counts_cycles;
  entry.clock_step = process.clock_step;
  entry.peak_resident_bytes = process.peak_resident_bytes;
  return entry;
}

void add_metadata(const model::Process& process, Summary& summary) {
  Labels& labels = *summary.labels;
  for (const auto& [key, value] : process.metadata) {
    if (key == format::key::openmp_threads) {
      summary.openmp_threads = std::max(summary.openmp_threads, options::parse_number(value));
    }
    summary.is_unoptimised = summary.is_unoptimised || key == format::key::unoptimised;
    summary.has_counts = summary.has_counts || key == format::key::counting;
    summary.is_explained = summary.is_explained || key == format::key::explain;
    if (format::starts_with(key, "quern.") || summary.metadata.count(key) != 0) continue;
    summary.metadata[labels.keep(key)] = labels.keep(value);
    if (key == format::key::kokkos_version) summary.kokkos_version = labels.keep(value);
    if (key == format::key::default_device) {
      summary.default_backend = labels.keep(short_name_of_type(value).value_or(std::string(value)));
    }
  }
}

class CounterTotals {
 public:
  void add(const model::Process& process, Labels& labels) {
    for (const model::UserCounter& counter : process.counters) {
      const std::string_view label = labels.keep(counter.label);
      const Seconds set_at = process.started_unix + counter.last_at;
      const UserCounter blank{label, 0, counter.last, counter.min, counter.max, 0};
      auto& [total, last_set_at] = totals_.try_emplace(label, blank, set_at).first->second;
      total.count += counter.count;
      total.sum += counter.sum;
      total.min = std::min(total.min, counter.min);
      total.max = std::max(total.max, counter.max);
      if (set_at >= last_set_at)
        std::tie(total.last, last_set_at) = std::pair(counter.last, set_at);
    }
  }

  void finish(Summary& summary) const {
    for (const auto& [label, total] : totals_) summary.counters.push_back(total.first);
  }

 private:
  std::map<std::string_view, std::pair<UserCounter, Seconds>> totals_;
};

// Without the launcher's word, an execution lasts as long as any of its processes ran.
void list_executions(const model::Run& run, Summary& summary) {
  std::vector<Process>& processes = summary.processes;
  std::sort(processes.begin(), processes.end(), [](const Process& a, const Process& b) {
    return std::tie(a.execution, a.started_unix) < std::tie(b.execution, b.started_unix);
  });
  std::map<std::uint32_t, Execution> executions;
  Seconds covered_until{};
  for (const Process& process : processes) {
    const auto [entry, is_new] = executions.try_emplace(process.execution);
    if (is_new) covered_until = process.started_unix;
    const Seconds overlap =
        std::clamp(covered_until - Seconds(process.started_unix), Seconds{}, process.duration);
    entry->second.wall += process.duration - overlap;
    covered_until = std::max(covered_until, Seconds(process.started_unix) + process.duration);
  }
  sort_stably(processes, [](const Process& a, const Process& b) {
    return std::tie(a.execution, a.rank) < std::tie(b.execution, b.rank);
  });

  for (std::uint32_t index = 0; run.manifest && index < run.manifest->executions.size(); ++index) {
    const model::Execution& seen = run.manifest->executions[index];
    Execution& execution = executions[index + 1];
    if (!run.only_job) execution.wall = seen.wall.value_or(execution.wall);
    execution.exit_status = seen.exit_status;
    execution.signal = seen.signal;
    // A script that was killed had more to run. A program that died after finalising had not.
    const auto is_the_command = [&](const Process& process) {
      return process.execution == index + 1 && process.pid == seen.pid;
    };
    const bool has_ended =
        seen.exit_status ||
        (seen.signal && std::any_of(processes.begin(), processes.end(), is_the_command));
    summary.complete = summary.complete && has_ended;
  }
  if (executions.empty()) summary.complete = false;  // the launcher was killed first
  for (auto& [number, execution] : executions) {
    execution.number = number;
    summary.wall += execution.wall;
    summary.executions.push_back(execution);
  }
}

}  // namespace

Summary summarise(const model::Run& run, const std::optional<std::string>& only_region,
                  Detail detail) {
  Summary summary;
  summary.path = run.path;
  summary.only_region = only_region;
  summary.only_some_ranks = run.only_ranks.has_value();
  summary.only_one_job = run.only_job.has_value();
  TimeTotals time(summary);
  MemoryTotals memory(summary);
  RankTotals ranks(summary, run);
  CounterTotals counters;
  CodeNames names(*run.symbols, *summary.labels);
  SampleTotals samples(summary, names);
  LaunchSiteTotals sites(*run.symbols, *summary.labels);
  StepFinder steps;
  Explainer explainer(names, *run.explain_inputs, *summary.labels);
  ExperimentTotals experiments(summary);
  bool kokkos_was_heard = false;

  std::vector<std::string> unreadable =
      model::for_each_process(run, [&](const model::Process& process) {
        Process entry = describe(process, *summary.labels);
        const std::vector<Context> contexts =
            time.add(process, entry, process.stacks.frames.empty() ? detail : Detail::nodes);
        sites.add(process, contexts);
        steps.add(process, contexts);
        explainer.add(process, contexts);
        experiments.add(process);
        samples.add(process, entry);
        if (detail == Detail::totals) entry.paths = {};
        memory.add(process);
        ranks.add(process);
        counters.add(process, *summary.labels);
        add_metadata(process, summary);
        kokkos_was_heard = kokkos_was_heard || process.initialised ||
                           process.before_initialising.paths > 0 || process.forked_from ||
                           process.value_of(format::key::sample_hz) || has_only_mpi(process);
        warn_about_process(process, entry, summary.warnings);
        summary.processes.push_back(std::move(entry));
      });
  const bool has_all_ranks = ranks.finish();
  time.finish();
  steps.finish(summary);
  memory.finish();
  counters.finish(summary);
  samples.finish();
  if (only_region && summary.tree.empty()) {
    throw model::Error(
        fmt::format("{} has no region called \"{}\". quern report --tree shows its regions.",
                    run.path.string(), *only_region));
  }

  if (run.symbols_damage)
    add_warning(summary.warnings, "symbols-damaged", 1,
                *run.symbols_damage +
                    ", so samples are named from the programs' files, if those are here.");
  if (run.explain_damage)
    add_warning(summary.warnings, "symbols-damaged", 1,
                *run.explain_damage + ", so kernels are explained without the host's bandwidth.");
  if (!run.copies.empty()) {
    add_warning(summary.warnings, "copied-profile", run.copies.size(),
                fmt::format("{} is a copy of another profile in the run, so it is not counted.",
                            run.copies.front()));
  }
  if (run.manifest_damage) unreadable.push_back(*run.manifest_damage);
  for (const std::string& problem : unreadable) {
    add_warning(summary.warnings, "unreadable-file", 1, problem + ". The report goes without it.");
  }
  summary.complete = unreadable.empty() && has_all_ranks &&
                     std::all_of(summary.processes.begin(), summary.processes.end(),
                                 [](const Process& process) { return process.complete; });
  list_executions(run, summary);
  if (run.manifest) {
    for (const std::string& word : run.manifest->command)
      summary.command.push_back(summary.labels->keep(word));
    const auto is_on_its_host = [&](const Process& process) {
      return process.host == run.manifest->host;
    };
    if (std::any_of(summary.processes.begin(), summary.processes.end(), is_on_its_host))
      summary.processor = summary.labels->keep(run.manifest->processor);
    summary.commit = summary.labels->keep(run.manifest->commit);
    summary.committed_unix_s = run.manifest->committed_unix_s;
  }
  if ((!run.manifest || run.only_job) && !summary.processes.empty())
    summary.command = summary.processes.front().command;

  experiments.finish();
  warn_about_run(summary, kokkos_was_heard);
  summary.advice = advise(summary);
  sort_lists(summary, SortKey::time);
  return summary;
}

}  // namespace quern::analysis
