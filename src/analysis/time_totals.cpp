// SPDX-License-Identifier: Apache-2.0
#include "analysis/time_totals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/kernel_names.hpp"

namespace quern::analysis {
namespace {

using model::is_kernel;

bool is_work(Kind kind) { return is_kernel(kind) || kind == Kind::copy || kind == Kind::fence; }
bool is_dual_view(Kind kind) {
  return kind == Kind::dual_view_sync || kind == Kind::dual_view_modify;
}

Seconds elapsed(const model::Node& node) { return node.total + node.open_for.value_or(Seconds{}); }

// A child can outlast its parent, if ends came out of order or the profile was read mid-update.
// Its excess is cut, so that no moment counts twice.
std::vector<Seconds> self_times(const model::Process& process) {
  std::vector<Seconds> self;
  for (const model::Node& node : process.nodes) {
    Seconds time = elapsed(node);
    if (node.parent && node.kind != Kind::section) {
      Seconds& room = self[static_cast<std::size_t>(*node.parent)];
      time = std::min(time, room);
      room -= time;
    }
    self.push_back(time);
  }
  return self;
}

std::vector<std::string_view> fields_of(std::string_view label, std::size_t count) {
  std::vector<std::string_view> fields = model::split_fields(label);
  fields.resize(count);
  return fields;
}

std::string name_copy(std::string_view label, bool to_itself) {
  const auto fields = fields_of(label, 4);
  if (to_itself) return fmt::format("copy {} to itself", quote_view(fields[1]));
  const auto is_scalar = [](std::string_view view) { return view == "Scalar" || view == "(none)"; };
  const std::string spaces =
      fields[0] == fields[2] ? "" : fmt::format(" ({} to {})", fields[0], fields[2]);
  if (is_scalar(fields[1])) return fmt::format("fill View {}", quote_view(fields[3]));
  if (is_scalar(fields[3])) return fmt::format("read View {}{}", quote_view(fields[1]), spaces);
  return fmt::format("copy {} to {}{}", quote_view(fields[1]), quote_view(fields[3]), spaces);
}

std::string name_of(const model::Node& node) {
  if (node.folded) return std::string(folded_label);
  const std::string_view side = node.device_side ? "device" : "host";
  switch (node.kind) {
    case Kind::copy: return name_copy(node.label, node.to_itself);
    case Kind::allocation: {
      const auto fields = fields_of(node.label, 2);
      return fmt::format("allocate {} in {}", quote_view(fields[1]), fields[0]);
    }
    case Kind::dual_view_sync:
      return fmt::format("sync DualView {} to the {}", quote_view(node.label), side);
    case Kind::dual_view_modify:
      return fmt::format("modify DualView {} on the {}", quote_view(node.label), side);
    default: return std::string(node.label);
  }
}

}  // namespace

void TimeTotals::describe(Subject& subject, const model::Node& node) {
  subject.kind = node.kind;
  subject.backend = node.backend;
  subject.device_side = node.device_side;
  subject.to_itself = node.to_itself;
  if (is_kernel(node.kind) && !node.folded) {
    const KernelName kernel = name_kernel(subject.label);
    subject.name = summary_.labels->keep(kernel.name);
    subject.origin = kernel.origin;
    subject.view = kernel.view;
  } else {
    subject.name = summary_.labels->keep(name_of(node));
    subject.origin = node.folded ? Origin::folded : Origin::user;
  }
}

TimeTotals::Subject& TimeTotals::subject_of(const model::Node& node) {
  int variant = 0;
  if (is_kernel(node.kind)) variant = static_cast<int>(node.backend);
  if (is_dual_view(node.kind)) variant = static_cast<int>(node.device_side);
  if (node.kind == Kind::copy) variant = static_cast<int>(node.to_itself);
  if (const auto known = subjects_.find({node.kind, variant, node.folded, node.label});
      known != subjects_.end()) {
    return known->second;
  }
  const std::string_view label = summary_.labels->keep(node.label);
  Subject& subject = subjects_[{node.kind, variant, node.folded, label}];
  subject.label = node.folded ? folded_label : label;
  describe(subject, node);
  in_order_.push_back(&subject);
  return subject;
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
  subject.selected = true;
  subject.fenced = subject.fenced || node.fenced;
  subject.bytes += node.bytes;
  if (node.kind != Kind::region) subject.tally.add(node, process_count_, execution);
  if (node.kind == Kind::section) return;

  context.path = path_of(context.path, subject);
  Path& path = summary_.tree[static_cast<std::size_t>(*context.path)];
  path.calls += node.calls;
  path.unfinished += node.open_for ? 1U : 0U;
  path.bytes += node.bytes;
  path.total += elapsed(node);
  path.self += self;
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

std::vector<Process::Open> TimeTotals::add(const model::Process& process) {
  ++process_count_;
  const std::vector<Seconds> self = self_times(process);
  std::vector<Context> contexts;
  struct Thread {
    bool counts = false;
    Seconds time{};
    Seconds outside_regions{};
    std::vector<Process::Open> open;
  };
  std::vector<Thread> threads;

  for (std::size_t index = 0; index < process.nodes.size(); ++index) {
    const model::Node& node = process.nodes[index];
    Context context{!summary_.only_region, std::nullopt, nullptr, threads.size()};
    if (node.parent) {
      context = contexts[static_cast<std::size_t>(*node.parent)];
      context.selected =
          context.selected || (node.kind == Kind::region && node.label == summary_.only_region);
      Subject& subject = subject_of(node);
      if (context.selected) add_node(node, self[index], subject, context, process.execution);
      const bool has_fields = node.kind == Kind::copy;
      if (node.open_for)
        threads[context.thread].open.push_back(
            {has_fields ? subject.name : subject.label, subject.name, node.kind});
    } else {
      threads.emplace_back().outside_regions = context.selected ? self[index] : Seconds{};
    }
    // Workers that only push regions inside a kernel would count the kernel's time again.
    Thread& thread = threads[context.thread];
    thread.counts = thread.counts || node.main_thread || is_work(node.kind) || summary_.only_region;
    if (context.selected && node.kind != Kind::section) thread.time += self[index];
    contexts.push_back(context);
  }

  for (std::size_t index = 0; index < contexts.size(); ++index) {
    const model::Node& node = process.nodes[index];
    const Context& context = contexts[index];
    if (threads[context.thread].counts || !context.path || node.kind == Kind::section) continue;
    summary_.tree[static_cast<std::size_t>(*context.path)].in_workers += elapsed(node);
  }

  std::vector<Process::Open> open;
  for (const Thread& thread : threads) {
    open.insert(open.end(), thread.open.begin(), thread.open.end());
    if (!thread.counts || thread.time == Seconds{}) continue;
    summary_.split.whole += thread.time;
    summary_.split.outside_regions += thread.outside_regions;
    ++summary_.split.threads;
  }
  for (const std::string_view section : process.running_sections) {
    const std::string_view label = summary_.labels->keep(section);
    open.push_back({label, label, Kind::section});
  }
  return open;
}

// Two lambdas in one function have different labels and the same short name.
void TimeTotals::tell_namesakes_apart() {
  std::map<std::string_view, std::map<std::string_view, std::size_t>>
      numbers;  // by name, then label
  for (Subject* subject : in_order_) {
    if (subject->origin != Origin::unlabelled) continue;
    auto& namesakes = numbers[subject->name];
    const std::size_t number =
        namesakes.try_emplace(subject->label, namesakes.size() + 1).first->second;
    if (number > 1)
      subject->name = summary_.labels->keep(fmt::format("{} #{}", subject->name, number));
  }
}

void TimeTotals::list(Subject& subject) {
  Timing timing = subject.tally.finish();
  Split& split = summary_.split;
  if (is_kernel(subject.kind)) {
    split.kernels += timing.charged;
    summary_.kernels.push_back({subject.label, subject.name, subject.origin, subject.view,
                                subject.kind, subject.backend, subject.fenced, std::move(timing)});
  } else if (subject.kind == Kind::copy) {
    split.copies += timing.charged;
    const auto fields = subject.origin == Origin::folded ? std::vector(4, folded_label)
                                                         : fields_of(subject.label, 4);
    Copy copy{fields[1],         fields[0],     fields[3],         fields[2], subject.name,
              subject.to_itself, subject.bytes, std::move(timing), {}};
    for (const auto& [region, place] : subject.places) copy.places.push_back(place);
    summary_.copies.push_back(std::move(copy));
  } else if (subject.kind == Kind::fence) {
    split.fences += timing.charged;
    summary_.fences.push_back({subject.label, std::move(timing)});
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
  tell_namesakes_apart();
  for (const auto& [key, index] : paths_) {
    const Subject& subject = *key.second;
    Path& path = summary_.tree[static_cast<std::size_t>(index)];
    path.name = subject.name;
    path.label =
        path.kind == Kind::copy || path.kind == Kind::allocation ? subject.name : subject.label;
  }
  for (Subject* subject : in_order_) {
    if (subject->selected) list(*subject);
  }
  for (const auto& [label, view] : dual_views_) summary_.dual_views.push_back(view);
  Split& split = summary_.split;
  split.outside = std::max(split.whole - split.kernels - split.copies - split.fences, Seconds{});
}

}  // namespace quern::analysis
