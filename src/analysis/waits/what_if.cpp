// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/what_if.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/totals/breakdown.hpp"
#include "analysis/waits/graph.hpp"
#include "analysis/waits/replay.hpp"
#include "analysis/waits/sorting.hpp"
#include "analysis/waits/streams.hpp"
#include "analysis/warnings.hpp"
#include "model/error.hpp"
#include "model/trace_reader.hpp"

namespace quern::analysis {
namespace {

using namespace waits;

bool is_named(const Path& path, std::string_view name) {
  const bool takes_time =
      path.kind != Kind::mark && path.kind != Kind::allocation && path.kind != Kind::section;
  return takes_time && (path.label == name || path.name == name);
}

/// What is left of a node's own time.
struct Pace {
  double of_host = 1;
  double of_device = 1;  ///< for the work that it launches
};

// A faster kernel takes no less time to launch on a GPU, and a faster region's messages travel no
// faster.
std::vector<Pace> paces_of(const model::Process& process, const Process& entry,
                           const Summary& summary, const std::vector<Speedup>& speedups) {
  std::vector<Pace> paces;
  for (const model::Node& node : process.nodes) {
    const auto index = static_cast<model::NodeIndex>(paces.size());
    Pace pace = node.parent ? paces[static_cast<std::size_t>(*node.parent)] : Pace{};
    if (node.kind == Kind::mpi_call || node.kind == Kind::device_call) pace.of_host = 1;
    const PathId path = path_id_of(entry, index);
    const bool has_own_path = node.parent && path != 0 && path != path_id_of(entry, *node.parent);
    for (const Speedup& each : speedups) {
      if (!has_own_path || !is_named(summary.tree[path - 1], each.name)) continue;
      pace.of_device *= 1 - each.part;
      if (!node.traced) pace.of_host *= 1 - each.part;
    }
    paces.push_back(pace);
  }
  return paces;
}

/// Gives the replay what one process's trace holds, but for its messages.
class Script : public model::TraceVisitor {
 public:
  Script(const Graph& graph, ProcessId id, const model::Process& process,
         const std::vector<Speedup>& speedups, Replay& replay)
      : process_(process),
        fit_(graph.fits()[id]),
        start_(graph.start_of(id)),
        thread_numbers_(thread_numbers(process)),
        paces_(paces_of(process, graph.summary().processes[id], graph.summary(), speedups)),
        replay_(replay),
        streams_(replay) {}

  Replay::Strand strand_of(std::uint32_t thread) {
    while (strands_.size() <= thread) strands_.push_back(replay_.add_strand());
    return strands_[thread];
  }

  void thread(model::NodeIndex root) override {
    strand_ = strand_of(thread_numbers_[static_cast<std::size_t>(root)]);
  }

  void begin(const model::Call& call) override {
    spend_until(at(call.begin));
    stack_.push_back(pace_of(call.node).of_host);
  }

  void end(const model::Call& call) override {
    spend_until(at(call.end));
    stack_.pop_back();
    if (const model::Node& node = process_.at(call.node); node.kind == Kind::device_call)
      streams_.add_call(node.label, {strand_, at(call.begin), at(call.end), call.value});
  }

  void work(const model::Work& work) override {
    const double pace = pace_of(work.node).of_device;
    streams_.add_work(
        {{work.device, work.stream}, at(work.begin), at(work.end), work.correlation, 1 - pace});
    if (pace != 1) own_time_ += at(work.end) - at(work.begin);
  }

  void tie(format::Record kind, std::uint64_t object, model::Nanoseconds begin,
           model::Nanoseconds end) override {
    const auto [entry, is_new] = objects_.try_emplace(object);
    if (is_new) entry->second = replay_.add_object();
    if (kind == format::Record::release) replay_.release(strand_, at(end), entry->second);
    if (kind == format::Record::start) replay_.start(strand_, at(end), entry->second);
    if (kind == format::Record::acquire)
      replay_.acquire(strand_, at(begin), at(end), entry->second);
  }

  /// Returns the time of the calls in question.
  Time finish() {
    streams_.finish();
    return own_time_;
  }

 private:
  [[nodiscard]] Time at(model::Nanoseconds moment) const { return fit_(start_ + moment.count()); }
  [[nodiscard]] const Pace& pace_of(model::NodeIndex node) const {
    return paces_[static_cast<std::size_t>(node)];
  }

  void spend_until(Time moment) {
    if (!stack_.empty() && stack_.back() != 1) {
      replay_.shorten(strand_, now_, moment, 1 - stack_.back());
      own_time_ += moment - now_;
    }
    now_ = moment;
  }

  const model::Process& process_;
  ClockFit fit_;
  Time start_;
  std::vector<std::uint32_t> thread_numbers_;
  std::vector<Pace> paces_;
  Replay& replay_;
  Streams streams_;
  std::vector<Replay::Strand> strands_;
  std::map<std::uint64_t, Replay::Object> objects_;

  Replay::Strand strand_ = 0;
  std::vector<double> stack_;
  Time now_ = 0;
  Time own_time_ = 0;
};

// A job lasts from the start of its first rank to the end of its last.
WhatIf::Answer answer(const Graph& graph, const std::vector<SyncPoint>& sync_points,
                      std::vector<Speedup> speedups) {
  Replay replay;
  std::map<std::pair<JobId, std::uint64_t>, Replay::Object> objects;
  std::vector<std::pair<ProcessId, std::size_t>> ends;
  Time own_time = 0;
  for (const ProcessId id : graph.own_processes()) {
    const model::Process process = graph.read(id);
    if (!process.trace || graph.events(id).begin == graph.events(id).end) continue;
    Script script(graph, id, process, speedups, replay);
    model::read_trace(process, script);
    own_time += script.finish();
    ends.emplace_back(id, replay.ask(script.strand_of(0), graph.events(id).end));

    auto sync_point =
        std::partition_point(sync_points.begin(), sync_points.end(),
                             [id](const SyncPoint& each) { return each.end.process < id; });
    for (; sync_point != sync_points.end() && sync_point->end.process == id; ++sync_point) {
      const auto [entry, is_new] =
          objects.try_emplace({graph.processes().job_of(id), sync_point->object});
      if (is_new) entry->second = replay.add_object();
      const Replay::Strand strand = script.strand_of(sync_point->end.thread);
      sync_point->begin
          ? replay.acquire(strand, *sync_point->begin, sync_point->end.at, entry->second)
          : replay.release(strand, sync_point->end.at, entry->second);
    }
  }
  const std::vector<Time> moments = replay.play();
  std::map<JobId, std::pair<Time, Time>> spans;
  for (const auto& [id, number] : ends) {
    auto& [begin, end] =
        spans.try_emplace(graph.processes().job_of(id), INT64_MAX, INT64_MIN).first->second;
    begin = std::min(begin, graph.events(id).begin);
    end = std::max(end, moments[number]);
  }
  Seconds length{};
  for (const auto& [job, span] : spans) length += model::Nanoseconds(span.second - span.first);
  return {std::move(speedups), model::Nanoseconds(own_time), length};
}

void warn_about_blind_spots(const Graph& graph, std::vector<Warning>& warnings) {
  for (const ProcessId id : graph.own_processes()) {
    const model::Process process = graph.read(id);
    if (!process.trace) continue;
    const std::vector<std::uint32_t> threads = thread_numbers(process);
    bool has_busy_threads = false;
    for (std::size_t index = 0; index < threads.size(); ++index) {
      const model::Node& node = process.nodes[index];
      has_busy_threads = has_busy_threads ||
                         (threads[index] != 0 && node.parent && !format::is_on_device(node.kind) &&
                          node.total > 0.01 * process.duration);
    }
    if (has_busy_threads && process.trace->extent.follows_threads == 0) {
      add_warning(warnings, "what-if-threads", 1,
                  "Several threads were busy, and the trace does not say how they waited for each "
                  "other, so this answer may be far off. Record with --trace-threads.");
    }
    if (process.trace->extent.is_filtered != 0) {
      add_warning(warnings, "what-if-filtered", 1,
                  "The trace's filters left calls out, and the answer misses their time and their "
                  "dependencies.");
    }
  }
}

}  // namespace

WhatIf suppose(const model::Run& run, const Summary& summary,
               const std::vector<Speedup>& speedups) {
  if (!summary.has_trace()) {
    throw model::Error(fmt::format(
        "{} has no trace, which --what-if needs. Record one with: quern run --trace -- ./app",
        run.path.string()));
  }
  for (const Speedup& each : speedups) {
    if (std::none_of(summary.tree.begin(), summary.tree.end(),
                     [&](const Path& path) { return is_named(path, each.name); }))
      throw model::Error(
          fmt::format("{} has no kernel, region, copy or MPI call named \"{}\". "
                      "quern report --tree shows them.",
                      run.path.string(), each.name));
  }
  ProcessGroup alone;
  std::vector<SyncPoint> sync_points;
  const Graph graph(run, summary, alone, &sync_points);
  sort_by(sync_points, [](const SyncPoint& sync_point) { return sync_point.end.process; });
  WhatIf result;
  result.took = answer(graph, sync_points, {}).would_take;
  for (const Speedup& each : speedups) result.answers.push_back(answer(graph, sync_points, {each}));
  if (speedups.size() > 1) result.answers.push_back(answer(graph, sync_points, speedups));
  warn_about_blind_spots(graph, result.warnings);
  return result;
}

}  // namespace quern::analysis
