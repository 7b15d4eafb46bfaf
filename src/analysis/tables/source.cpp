// SPDX-License-Identifier: Apache-2.0
#include "analysis/tables/source.hpp"

#include <algorithm>

#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

void tell_progress(const Source& source, std::string_view pass, double processes_done) {
  if (source.progress)
    source.progress(pass, processes_done / static_cast<double>(source.summary.processes.size()));
}

}  // namespace

void for_each_process(const Source& source, const VisitProcess& visit) {
  std::vector<const Process*> entries;
  entries.reserve(source.summary.processes.size());
  for (const Process& entry : source.summary.processes) entries.push_back(&entry);
  sort_stably(entries, [](const auto* a, const auto* b) { return a->rank < b->rank; });
  for_each_process(source, entries, visit);
}

void for_each_process(const Source& source, const std::vector<const Process*>& entries,
                      const VisitProcess& visit) {
  double done = 0;
  for (const Process* entry : entries) {
    visit(source.run->read(entry->file), *entry);
    tell_progress(source, "profiles", ++done);
  }
}

void play_timeline(const Source& source, TimelineSink& sink) {
  const Alignment alignment = align(*source.run, source.summary);
  Timeline timeline(source.summary, alignment, *source.run->symbols, sink);
  double done = 0;
  for (const Process& entry : source.summary.processes) {
    const auto progress = [&](double part) { tell_progress(source, "events", done + part); };
    if (const model::Process process = source.run->read(entry.file); process.trace) {
      if (const auto damage = timeline.add(process, entry, progress); damage && source.warn)
        source.warn(*damage + ". The rest of the trace is used.");
    }
    progress(1);
    ++done;
  }
}

}  // namespace quern::analysis
