// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/critical_path.hpp"

#include <map>

#include "analysis/waits/sorting.hpp"
#include "analysis/waits/sweep.hpp"

namespace quern::analysis::waits {
namespace {

/// The end of a wait: for another thread, or for a GPU.
struct Release {
  std::uint32_t thread;
  Time at;
  const WaitState* wait;
  const SyncEvents::GpuWait* gpu_wait;
};

class Walker {
 public:
  explicit Walker(const Graph& graph) : graph_(graph) {
    for (const ProcessId process : graph.own_processes()) {
      std::vector<Release>& releases = releases_[process];
      for (const WaitState& wait : graph.wait_states(process))
        releases.push_back({wait.thread, wait.cause.at, &wait, nullptr});
      for (const SyncEvents::GpuWait& wait : graph.events(process).gpu_waits)
        releases.push_back({wait.thread, wait.until, nullptr, &wait});
      sort_by(releases, [](const Release& each) { return std::pair(each.thread, each.at); });
    }
  }

  /// Returns where the path leaves this member's processes, unless it ends in them.
  std::optional<Point> walk_from(Point point) {
    while (graph_.owner_of(point.process) == graph_.group().member()) {
      const SyncEvents& events = graph_.events(point.process);
      const std::vector<Release>& releases = releases_[point.process];
      const auto later =
          std::partition_point(releases.begin(), releases.end(), [&](const Release& each) {
            return std::pair(each.thread, each.at) < std::pair(point.thread, point.at);
          });
      const bool has_waited = later != releases.begin() && later[-1].thread == point.thread &&
                              later[-1].at > events.begin;
      stretches_[point.process].push_back(
          {point.thread, has_waited ? later[-1].at : events.begin, point.at, 0});
      add_leg(point.process, false, stretches_[point.process].back().from, point.at);
      if (!has_waited) return std::nullopt;
      point = later[-1].wait != nullptr ? later[-1].wait->cause
                                        : cross_gpu(point.process, *later[-1].gpu_wait);
    }
    return point;
  }

  [[nodiscard]] CriticalPath finish() {
    std::vector<OnPath> parts;
    parts.reserve(on_gpu_.size());
    for (const auto& [key, time] : on_gpu_) parts.push_back({key.first, key.second, true, time});
    for (const auto& [process, stretches] : stretches_) {
      for (const Spent& spent : sweep(graph_, process, stretches))
        parts.push_back({process, spent.path, spent.how == Spent::How::on_gpu, spent.time});
    }
    return {std::move(parts), std::move(legs_)};
  }

 private:
  void add_leg(ProcessId process, bool on_gpu, Time from, Time until) {
    if (until > from)
      legs_.push_back({process, on_gpu, model::Nanoseconds(from - earliest_),
                       model::Nanoseconds(until - earliest_)});
  }

  Point cross_gpu(ProcessId process, const SyncEvents::GpuWait& wait) {
    Time reached = wait.until;
    const SyncEvents::Work& first = follow_queue(
        graph_.events(process), wait, [&](const SyncEvents::Work& work, Time from, Time until) {
          on_gpu_[{process, work.path}] += until - from;
          reached = from;
          return true;
        });
    add_leg(process, true, reached, wait.until);
    return {process, first.launcher, reached};
  }

  const Graph& graph_;
  Time earliest_ = graph_.earliest_start();
  std::vector<Waits::Leg> legs_;
  std::map<ProcessId, std::vector<Release>> releases_;
  std::map<ProcessId, std::vector<Stretch>> stretches_;
  std::map<std::pair<ProcessId, PathId>, Time> on_gpu_;
};

std::vector<Point> ends_of_jobs(const Graph& graph) {
  AllToAll<Point> exchange(graph.group());
  for (const ProcessId process : graph.own_processes()) {
    if (graph.events(process).has_events) exchange.send(0, {process, 0, graph.events(process).end});
  }
  std::map<JobId, Point> latest;
  for (const Point& end : exchange.receive()) {
    Point& known = latest.try_emplace(graph.processes().job_of(end.process), end).first->second;
    if (end.at > known.at) known = end;
  }
  std::vector<Point> ends;
  ends.reserve(latest.size());
  for (const auto& [job, end] : latest) ends.push_back(end);
  return ends;
}

}  // namespace

CriticalPath find_critical_path(const Graph& graph) {
  Walker walker(graph);
  for (std::vector<Point> points = ends_of_jobs(graph);
       sum_over(graph.group(), points.size()) > 0;) {
    AllToAll<Point> exchange(graph.group());
    for (const Point& point : points) {
      if (const auto onward = walker.walk_from(point))
        exchange.send(graph.owner_of(onward->process), *onward);
    }
    points = exchange.receive();
  }
  return walker.finish();
}

}  // namespace quern::analysis::waits
