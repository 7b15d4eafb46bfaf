// SPDX-License-Identifier: Apache-2.0
#include "export/job.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/totals/breakdown.hpp"

namespace quern::exports {
namespace {

double fraction(double done, std::size_t all) { return done / static_cast<double>(all); }

}  // namespace

void for_each_process(const Job& job, const VisitProcess& visit) {
  std::vector<const analysis::Process*> entries;
  entries.reserve(job.summary.processes.size());
  for (const analysis::Process& entry : job.summary.processes) entries.push_back(&entry);
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto* a, const auto* b) { return a->rank < b->rank; });
  double done = 0;
  for (const analysis::Process* entry : entries) {
    visit(job.run.read(entry->file), *entry);
    job.progress("profiles", fraction(++done, entries.size()));
  }
}

void play_timeline(const Job& job, analysis::TimelineSink& sink) {
  const std::vector<analysis::Process>& entries = job.summary.processes;
  const analysis::Alignment alignment = analysis::align(job.run, job.summary);
  analysis::Timeline timeline(job.summary, alignment, *job.run.symbols, sink);
  double done = 0;
  for (const analysis::Process& entry : entries) {
    const auto progress = [&](double part) {
      job.progress("events", fraction(done + part, entries.size()));
    };
    if (const model::Process process = job.run.read(entry.file); process.trace) {
      if (const auto damage = timeline.add(process, entry, progress))
        job.warn(*damage + ". The export holds the rest.");
    }
    progress(1);
    ++done;
  }
}

std::string_view program_of(const analysis::Summary& summary) {
  const std::vector<std::string_view>& command = summary.processes.front().command;
  const std::string_view program = command.empty() ? "" : command.front();
  return analysis::or_unnamed(program.substr(program.rfind('/') + 1));
}

std::int64_t nanoseconds(model::Seconds time) {
  return std::llround(std::clamp(time.count() * 1e9, 0.0, 9e18));
}

}  // namespace quern::exports
