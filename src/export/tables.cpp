// SPDX-License-Identifier: Apache-2.0
#include "export/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/totals/breakdown.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

Value whole(std::uint64_t number) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(number, INT64_MAX));
}
Value seconds(Seconds time) { return time.count(); }
Value on_device(const std::optional<DeviceTime>& time) {
  return time ? seconds(time->total) : Value();
}
Value or_nothing(std::string_view text) { return text.empty() ? Value() : text; }

/// As in the report's JSON: from 1, and 0 for none.
Value id_of(std::optional<PathIndex> path) {
  return whole(path ? static_cast<std::uint64_t>(*path) + 1 : 0);
}
Value id_of(const Job& job, const Process& process) {
  return static_cast<std::int64_t>(&process - job.summary.processes.data()) + 1;
}

void list_kernels(const Job& job, const AddRow& add) {
  for (const Kernel& kernel : job.summary.kernels) {
    const Timing& timing = kernel.timing;
    add({kernel.name, format::name_of(kernel.kind), format::name_of(kernel.backend),
         whole(timing.calls), seconds(timing.total), seconds(timing.first), seconds(timing.min),
         seconds(timing.median), seconds(timing.p90), seconds(timing.p99), seconds(timing.max),
         on_device(kernel.device), kernel.label});
  }
}

void list_tree(const Job& job, const AddRow& add) {
  std::uint64_t id = 0;
  for (const Path& path : job.summary.tree) {
    add({whole(++id), id_of(path.parent), format::name_of(path.kind), path.name, whole(path.calls),
         seconds(path.total), seconds(path.self), seconds(path.device), whole(path.bytes),
         whole(path.unfinished), path.label});
  }
}

void list_threads(const Job& job, const AddRow& add) {
  for_each_process(job, [&](const model::Process& process, const Process& entry) {
    for (const Cost& cost : break_down(process, entry)) {
      add({id_of(job, entry), whole(cost.thread), id_of(cost.path),
           cost.path ? job.summary.at(*cost.path).name : Value(), whole(cost.calls),
           seconds(cost.total), seconds(cost.self), seconds(cost.device_self), whole(cost.bytes)});
    }
  });
}

void list_processes(const Job& job, const AddRow& add) {
  for (const Process& process : job.summary.processes) {
    const std::string command = fmt::format("{}", fmt::join(process.command, " "));
    add({id_of(job, process), whole(process.execution), std::int64_t{process.rank.value_or(0)},
         process.host, std::int64_t{process.pid}, seconds(process.duration),
         whole(process.complete ? 1 : 0),
         process.peak_resident_bytes ? whole(*process.peak_resident_bytes) : Value(), command});
  }
}

void list_copies(const Job& job, const AddRow& add) {
  for (const Copy& copy : job.summary.copies) {
    add({copy.from, copy.from_space, copy.to, copy.to_space, whole(copy.timing.calls),
         whole(copy.bytes), seconds(copy.timing.total), on_device(copy.device)});
  }
}

template <std::vector<Interval> Summary::*List>
void list_intervals(const Job& job, const AddRow& add) {
  for (const auto& [label, timing] : job.summary.*List)
    add({label, whole(timing.calls), seconds(timing.total), seconds(timing.median),
         seconds(timing.max)});
}

void list_memory(const Job& job, const AddRow& add) {
  for (const Space& space : job.summary.memory)
    add({space.name, whole(space.peak_bytes), whole(space.live_bytes), whole(space.allocations)});
}

void list_views(const Job& job, const AddRow& add) {
  for (const Space& space : job.summary.memory) {
    for (const View& view : space.views) {
      add({space.name, view.label, whole(view.allocations), whole(view.allocated_bytes),
           whole(view.at_peak_bytes), whole(view.never_freed_bytes)});
    }
  }
}

void list_device_work(const Job& job, const AddRow& add) {
  for (const DeviceWork& work : job.summary.device.work) {
    add({work.name, format::name_of(work.kind), or_nothing(work.owner_label),
         whole(work.timing.calls), seconds(work.timing.total), seconds(work.timing.median),
         whole(work.bytes), work.symbol});
  }
}

void list_mpi(const Job& job, const AddRow& add) {
  for (const MpiCall& call : job.summary.job.calls)
    add({call.label, whole(call.timing.calls), whole(call.bytes), seconds(call.timing.total),
         seconds(call.timing.median)});
}

void list_messages(const Job& job, const AddRow& add) {
  for (const Link& link : job.summary.job.links)
    add({std::int64_t{link.from}, std::int64_t{link.to}, whole(link.messages), whole(link.bytes),
         whole(link.accesses), whole(link.accessed_bytes)});
}

void list_counters(const Job& job, const AddRow& add) {
  for (const UserCounter& counter : job.summary.counters) {
    add({counter.label, whole(counter.count), counter.last, counter.min,
         counter.sum / static_cast<double>(counter.count), counter.max});
  }
}

void list_metadata(const Job& job, const AddRow& add) {
  for (const auto& [key, value] : job.summary.metadata) add({key, value});
}

void list_warnings(const Job& job, const AddRow& add) {
  for (const Warning& warning : job.summary.warnings)
    add({warning.code, whole(warning.count), warning.message});
}

/// Passes on either a timeline's slices or its levels.
class TimelineRows : public TimelineSink {
 public:
  TimelineRows(const Job& job, const AddRow& add, bool wants_levels)
      : job_(job), add_(add), wants_levels_(wants_levels) {}

  void add_process(const Process& process, const std::string& /*name*/) override {
    process_ = id_of(job_, process);
  }
  void add_track(const Track& /*track*/) override {}

  void end(const Slice& slice) override {
    if (wants_levels_) return;
    add_({process_, slice.track->name, slice.activity->category, slice.activity->name,
          slice.begin.count(), (slice.end - slice.begin).count(),
          slice.path ? id_of(slice.path) : Value(), slice.bytes ? whole(*slice.bytes) : Value(),
          slice.flow != 0 ? whole(slice.flow) : Value(),
          slice.message != nullptr ? std::int64_t{slice.message->peer} : Value(),
          slice.message != nullptr ? std::int64_t{slice.message->tag} : Value(),
          or_nothing(slice.activity->work), or_nothing(cut_text(slice))});
  }
  void instant(const Slice& slice) override { end(slice); }

  void level(const Level& level) override {
    if (wants_levels_) add_({process_, level.track.name, level.at.count(), level.value});
  }

 private:
  const Job& job_;
  const AddRow& add_;
  bool wants_levels_;
  Value process_;
};

template <bool WantsLevels>
void list_timeline(const Job& job, const AddRow& add) {
  TimelineRows rows(job, add, WantsLevels);
  play_timeline(job, rows);
}

constexpr std::string_view interval_columns =
    "label TEXT, calls INTEGER, total_s REAL, median_s REAL, max_s REAL";

}  // namespace

std::vector<std::string_view> Table::column_names() const {
  std::vector<std::string_view> names{columns.substr(0, columns.find(' '))};
  for (std::size_t at = columns.find(", "); at != std::string_view::npos;
       at = columns.find(", ", at)) {
    at += 2;
    names.push_back(columns.substr(at, columns.find(' ', at) - at));
  }
  return names;
}

const std::vector<Table>& tables() {
  static const std::vector<Table> all{
      {"kernels",
       "name TEXT, kind TEXT, backend TEXT, calls INTEGER, total_s REAL, first_s REAL, min_s REAL, "
       "median_s REAL, p90_s REAL, p99_s REAL, max_s REAL, device_s REAL, label TEXT",
       false, list_kernels},
      {"tree",
       "id INTEGER PRIMARY KEY, parent INTEGER, kind TEXT, name TEXT, calls INTEGER, total_s REAL, "
       "self_s REAL, device_s REAL, bytes INTEGER, unfinished INTEGER, label TEXT",
       false, list_tree},
      {"threads",
       "process INTEGER, thread INTEGER, node INTEGER, name TEXT, calls INTEGER, total_s REAL, "
       "self_s REAL, device_self_s REAL, bytes INTEGER",
       false, list_threads},
      {"processes",
       "id INTEGER PRIMARY KEY, execution INTEGER, rank INTEGER, host TEXT, pid INTEGER, wall_s "
       "REAL, complete INTEGER, peak_resident_bytes INTEGER, command TEXT",
       false, list_processes},
      {"copies",
       "from_view TEXT, from_space TEXT, to_view TEXT, to_space TEXT, calls INTEGER, bytes "
       "INTEGER, total_s REAL, device_s REAL",
       false, list_copies},
      {"fences", interval_columns, false, list_intervals<&Summary::fences>},
      {"sections", interval_columns, false, list_intervals<&Summary::sections>},
      {"memory", "space TEXT, peak_bytes INTEGER, live_bytes INTEGER, allocations INTEGER", false,
       list_memory},
      {"views",
       "space TEXT, label TEXT, allocations INTEGER, allocated_bytes INTEGER, at_peak_bytes "
       "INTEGER, never_freed_bytes INTEGER",
       false, list_views},
      {"device_work",
       "name TEXT, kind TEXT, owner TEXT, calls INTEGER, total_s REAL, median_s REAL, bytes "
       "INTEGER, label TEXT",
       false, list_device_work},
      {"mpi", "call TEXT, calls INTEGER, bytes INTEGER, total_s REAL, median_s REAL", false,
       list_mpi},
      {"messages",
       "from_rank INTEGER, to_rank INTEGER, messages INTEGER, bytes INTEGER, accesses INTEGER, "
       "accessed_bytes INTEGER",
       false, list_messages},
      {"counters", "label TEXT, count INTEGER, last REAL, min REAL, mean REAL, max REAL", false,
       list_counters},
      {"metadata", "key TEXT, value TEXT", false, list_metadata},
      {"warnings", "code TEXT, count INTEGER, message TEXT", false, list_warnings},
      {"events",
       "process INTEGER, track TEXT, kind TEXT, name TEXT, start_ns INTEGER, duration_ns INTEGER, "
       "node INTEGER, bytes INTEGER, flow INTEGER, peer INTEGER, tag INTEGER, work TEXT, cut TEXT",
       true, list_timeline<false>},
      {"levels", "process INTEGER, track TEXT, at_ns INTEGER, value REAL", true,
       list_timeline<true>},
  };
  return all;
}

}  // namespace quern::exports
