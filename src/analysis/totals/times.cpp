// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/times.hpp"

#include <algorithm>

#include "analysis/metrics.hpp"
#include "analysis/names/copy_ends.hpp"
#include "analysis/names/type_names.hpp"
#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

using model::is_kernel;

// These run beside their parent, not within it.
bool is_beside_parent(Kind kind) { return kind == Kind::section || format::is_on_device(kind); }

}  // namespace

// A child can outlast its parent, if ends came out of order or the profile was read mid-update.
// Its excess is cut, so that no moment counts twice.
std::vector<Seconds> self_times(const model::Process& process) {
  std::vector<Seconds> self;
  for (const model::Node& node : process.nodes) {
    Seconds time = elapsed(node);
    if (node.parent && !is_beside_parent(node.kind)) {
      Seconds& room = self[static_cast<std::size_t>(*node.parent)];
      time = std::min(time, room);
      room -= time;
    }
    self.push_back(time);
  }
  return self;
}

PathIndex TimeTotals::path_of(std::optional<PathIndex> parent, const Subject& subject) {
  const auto [entry, is_new] =
      paths_.try_emplace({parent, &subject}, static_cast<PathIndex>(summary_.tree.size()));
  if (is_new) {
    Path path;
    path.parent = parent;
    if (parent)
      path.region =
          summary_.at(*parent).kind == Kind::region ? parent : summary_.at(*parent).region;
    path.kind = subject.kind;
    summary_.tree.push_back(path);
  }
  return entry->second;
}

void TimeTotals::add_node(const model::Node& node, Seconds self, Subject& subject, Context& context,
                          std::uint32_t execution) {
  subject.listed = true;
  if (node.traced && !subject.device) subject.device.emplace();
  subject.fenced = subject.fenced || node.fenced;
  subject.bytes += node.bytes;
  if (node.kind != Kind::region) subject.tally.add(node, process_count_, execution);
  if (node.kind == Kind::section) return;
  if (node.kind == Kind::region) context.region = &subject;
  if (is_kernel(node.kind)) context.kernel = &subject;
  // Every kernel has its cuLaunchKernel, which would double the tree and say nothing.
  if (node.kind == Kind::device_call && context.charged != nullptr) {
    summary_.tree[static_cast<std::size_t>(*context.path)].self += self;
    context.charged->tally.charge(self);
    context.device_call = subject.name;
    return;
  }

  context.path = path_of(context.path, subject);
  Path& path = summary_.tree[static_cast<std::size_t>(*context.path)];
  path.calls += node.calls;
  if (node.kind == Kind::fence && !format::is_synchronous(node.backend))
    path.device_fences += node.calls;
  path.unfinished += node.open_for ? 1U : 0U;
  path.bytes += node.bytes;
  path.total += elapsed(node);
  path.self += self;
  // Kokkos' own kernel inside a fenced call is part of that call's time.
  const bool is_inner = context.charged != nullptr && context.charged->fenced;
  if (node.fenced && !is_inner && device_.add_fenced(node, subject, execution))
    path.device += node.total;
  if (node.kind == Kind::region) {
    path.by_execution[execution].calls += node.calls;
    path.by_execution[execution].total += elapsed(node);
  }
  if (node.kind == Kind::copy) {
    Place& place = subject.places[path.region];
    place = {path.region, place.calls + node.calls, place.bytes + node.bytes,
             place.total + node.total};
  }

  const bool is_kokkos_own = node.kind == Kind::fence || subject.origin == Origin::kokkos;
  if (is_work(node.kind) && (context.charged == nullptr || !is_kokkos_own))
    context.charged = &subject;
  if (context.charged != nullptr) context.charged->tally.charge(self);
}

void TimeTotals::add_device_node(const model::Node& stored, Context& context,
                                 std::uint32_t execution) {
  const model::Node node = device_.net_of_start_up(stored);
  if (node.kind == Kind::device_idle) return device_.add_idle(node, context);
  Subject& subject = subjects_.of(node);
  if (!device_.add_work(node, device_.index_of(stored), subject, context, process_count_,
                        execution)) {
    context.path = path_of(context.path, subject);
    summary_.tree[static_cast<std::size_t>(*context.path)].calls += node.calls;
    summary_.tree[static_cast<std::size_t>(*context.path)].bytes += node.bytes;
  }
  summary_.tree[static_cast<std::size_t>(*context.path)].device += node.total;
}

Context TimeTotals::add_below(Context context, const model::Node& node, Seconds self,
                              Thread& thread, std::uint32_t execution) {
  context.own = nullptr;
  if (format::is_on_device(node.kind)) {
    if (context.selected) add_device_node(node, context, execution);
    return context;
  }
  context.selected =
      context.selected || (node.kind == Kind::region && node.label == summary_.only_region);
  Subject& subject = subjects_.of(node);
  if (context.selected) {
    context.own = &subject;
    add_node(node, self, subject, context, execution);
    if (node.kind != Kind::section) thread.time += self;
  }
  if (node.open_for) {
    const std::string_view label = node.kind == Kind::copy ? subject.name : subject.label;
    thread.open.push_back({label, subject.name, node.kind});
  }
  // Workers that only push regions inside a kernel would count the kernel's time again.
  thread.counts = thread.counts || is_work(node.kind) || summary_.only_region;
  return context;
}

std::vector<Context> TimeTotals::add(const model::Process& process, Process& entry, Detail detail) {
  ++process_count_;
  device_.add_devices(process);
  const std::vector<Seconds> self = self_times(process);
  std::vector<Context> contexts;
  contexts.reserve(process.nodes.size());
  std::vector<Thread> threads;
  for (const model::Node& node : process.nodes) {
    const Seconds own = self[contexts.size()];
    if (node.parent) {
      const Context& above = contexts[static_cast<std::size_t>(*node.parent)];
      contexts.push_back(add_below(above, node, own, threads[above.thread], process.execution));
    } else {
      Context& root = contexts.emplace_back();
      root.selected = !summary_.only_region;
      root.thread = threads.size();
      const Seconds time = root.selected ? own : Seconds{};
      threads.push_back({node.main_thread, time, time, {}});
    }
  }

  for (std::size_t index = 0; index < contexts.size(); ++index) {
    const model::Node& node = process.nodes[index];
    const Context& context = contexts[index];
    if (detail == Detail::nodes) entry.paths.push_back(context.path);
    if (threads[context.thread].counts || !context.path || is_beside_parent(node.kind)) continue;
    summary_.tree[static_cast<std::size_t>(*context.path)].in_workers += elapsed(node);
  }

  add_to_ranks(process, contexts);
  for (const auto& [node, values] : measure_nodes(process)) {
    const Context& context = contexts[static_cast<std::size_t>(node)];
    if (context.own != nullptr) combine(context.own->metrics, values);
    if (context.own != nullptr && context.path)
      combine(summary_.tree[static_cast<std::size_t>(*context.path)].metrics, values);
  }

  std::vector<Process::Open>& open = entry.open;
  for (const Thread& thread : threads) {
    open.insert(open.end(), thread.open.begin(), thread.open.end());
    if (!thread.counts || thread.time == Seconds{}) continue;
    summary_.split.whole += thread.time;
    summary_.split.outside_regions += thread.outside_regions;
    ++summary_.split.threads;
  }
  for (const model::RunningSection& section : process.running_sections) {
    const std::string_view label = summary_.labels->keep(section.label);
    open.push_back({label, label, Kind::section});
  }
  return contexts;
}

void TimeTotals::add_to_ranks(const model::Process& process, const std::vector<Context>& contexts) {
  const std::int32_t rank = process.rank.value_or(0);
  const Seconds empty_kernel = empty_kernel_of(process);
  path_ranks_.resize(summary_.tree.size());
  if (process.job != summary_.job.number) return;
  std::vector<Seconds> in_mpi(contexts.size());
  std::vector<Seconds> on_device(contexts.size());
  for (std::size_t index = contexts.size(); index-- > 0;) {
    const model::Node& node = process.nodes[index];
    if (!node.parent) continue;
    const auto parent = static_cast<std::size_t>(*node.parent);
    in_mpi[parent] += node.kind == Kind::mpi_call ? elapsed(node) : in_mpi[index];
    on_device[parent] += on_device[index] + device_time_of(node, empty_kernel);

    const Context& context = contexts[index];
    const Seconds time = node.traced ? on_device[index] : elapsed(node);
    if (context.own == nullptr) continue;
    context.own->ranks.add(rank, time);
    if (context.path != contexts[parent].path)
      path_ranks_[static_cast<std::size_t>(*context.path)].add(
          rank, std::max(time - in_mpi[index], Seconds{}));
  }
}

void TimeTotals::list(Subject& subject) {
  Timing timing = subject.tally.finish();
  timing.ranks = subject.ranks.finish(summary_.job.ranks.size());
  Split& split = summary_.split;
  if (is_kernel(subject.kind) || subject.kind == Kind::device_kernel) {
    split.kernels += timing.charged;
    sort_stably(subject.sites,
                [](const LaunchSite& a, const LaunchSite& b) { return a.total > b.total; });
    const bool is_lambda = subject.origin == Origin::unlabelled && is_type_of_lambda(subject.label);
    summary_.kernels.push_back({subject.label, subject.name, subject.origin, subject.view,
                                subject.kind, subject.backend, subject.fenced, std::move(timing),
                                subject.device, subject.metrics, is_lambda, subject.sites,
                                subject.explanation});
  } else if (subject.kind == Kind::copy) {
    split.copies += timing.charged;
    constexpr CopyEnd folded{folded_label, folded_label};
    const auto [from, to] =
        subject.origin == Origin::folded ? CopyEnds{folded, folded} : ends_of_copy(subject.label);
    Copy copy{from.view,         from.space,    to.view,           to.space, subject.name,
              subject.to_itself, subject.bytes, std::move(timing), {},       subject.device};
    for (const auto& [region, place] : subject.places) copy.places.push_back(place);
    summary_.copies.push_back(std::move(copy));
  } else if (subject.kind == Kind::fence) {
    split.fences += timing.charged;
    summary_.fences.push_back({subject.label, std::move(timing)});
  } else if (subject.kind == Kind::device_call) {
    split.device_calls += timing.charged;
    summary_.device.calls.push_back({subject.label, std::move(timing)});
  } else if (subject.kind == Kind::mpi_call) {
    split.mpi += timing.charged;
    summary_.job.calls.push_back({subject.label, subject.bytes, std::move(timing)});
  } else if (subject.kind == Kind::section) {
    summary_.sections.push_back({subject.label, std::move(timing)});
  } else if (subject.kind == Kind::mark) {
    summary_.marks.push_back({subject.label, timing.calls});
  } else if (is_dual_view(subject.kind)) {
    DualView& view = dual_views_[subject.label];
    view.label = subject.label;
    if (subject.kind == Kind::dual_view_sync) {
      (subject.device_side ? view.syncs_to_device : view.syncs_to_host) += timing.calls;
    } else {
      (subject.device_side ? view.modified_on_device : view.modified_on_host) += timing.calls;
    }
  }
}

void TimeTotals::finish() {
  subjects_.tell_namesakes_apart();
  device_.finish();
  for (const auto& [key, index] : paths_) {
    const Subject& subject = *key.second;
    Path& path = summary_.tree[static_cast<std::size_t>(index)];
    path.ranks = path_ranks_[static_cast<std::size_t>(index)].finish(summary_.job.ranks.size());
    path.name = subject.name;
    const bool has_fields = path.kind == Kind::copy || path.kind == Kind::allocation;
    path.label = has_fields ? subject.name : subject.label;
    if (has_fields) path.fields = subject.label;
  }
  for (Subject* subject : subjects_.all()) {
    if (subject->listed) list(*subject);
  }
  for (const auto& [label, view] : dual_views_) summary_.dual_views.push_back(view);
  Split& split = summary_.split;
  split.outside = std::max(
      split.whole - split.kernels - split.copies - split.fences - split.device_calls - split.mpi,
      Seconds{});
}

}  // namespace quern::analysis
