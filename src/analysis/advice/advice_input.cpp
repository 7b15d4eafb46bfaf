// SPDX-License-Identifier: Apache-2.0
#include "analysis/advice/advice_input.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/names/kernel_names.hpp"
#include "analysis/totals/breakdown.hpp"
#include "format/affixes.hpp"
#include "text/text.hpp"

namespace quern::analysis::advice {
namespace {

std::string fields_for(const Space& space, const View& view) {
  return std::string(space.name).append(1, '\0').append(view.label);
}

template <typename Matches, typename Weight>
std::optional<PathIndex> heaviest(const Summary& summary, const Matches& matches,
                                  const Weight& weight) {
  std::optional<PathIndex> found;
  for (std::size_t index = 0; index < summary.tree.size(); ++index) {
    const Path& path = summary.tree[index];
    if (matches(path) && (!found || weight(path) > weight(summary.at(*found))))
      found = static_cast<PathIndex>(index);
  }
  return found;
}

Seconds own_time_outside_paths(const Summary& summary) {
  Seconds time = summary.split.outside_regions;
  for (const Process& process : summary.processes) time -= process.without_kokkos;
  // MPI's start and end were part of the time without Kokkos, but never of `outside_regions`.
  for (const MpiCall& call : summary.job.calls) {
    if (call.is_init_or_finalize()) time += call.timing.total;
  }
  return std::clamp(time, Seconds{}, summary.split.outside_regions);
}

}  // namespace

void Suspects::add(const Path& path, std::string_view label, Seconds its_cost) {
  if (count++ == 0 || its_cost > worst_cost)
    std::tie(worst, worst_label, worst_cost) = std::tuple(&path, label, its_cost);
  calls += path.calls;
  cost += its_cost;
}

std::string Suspects::others() const { return others_text(count - 1); }

AdviceInput::AdviceInput(const Summary& summary)
    : summary_(summary), scopes_(summary.tree.size() + 1), idle_(summary.tree.size()) {
  const auto scope_at = [&](std::optional<PathIndex> path) -> Scope& {
    return path ? scopes_[static_cast<std::size_t>(*path)] : scopes_.back();
  };
  scopes_.back().calls = summary.processes.size();
  scopes_.back().self = own_time_outside_paths(summary);
  for (const Path& path : summary.tree) {
    Scope& above = scope_at(path.parent);
    above.children.push_back(&path);
    scope_at(index_of(path)) = {
        index_of(path), {}, path.calls + path.unfinished,
        path.self,      {}, above.is_in_kernel || model::is_kernel(path.kind)};
  }
  for (const IdleCause& cause : summary.device.idle) {
    scope_at(cause.path).own_idle += cause.time;
    if (cause.path) idle_[static_cast<std::size_t>(*cause.path)] += cause.time;
  }
  for (std::size_t index = idle_.size(); index-- > 0;) {
    if (const auto parent = summary.tree[index].parent)
      idle_[static_cast<std::size_t>(*parent)] += idle_[index];
  }
  for (const Space& space : summary.memory) {
    for (const View& view : space.views) views_[fields_for(space, view)] = {&space, &view};
  }
  for (const Kernel& kernel : summary.kernels) {
    if (kernel.view && format::is_synchronous(kernel.backend))
      median_setups_[*kernel.view] += kernel.timing.median;
  }
}

PathIndex AdviceInput::index_of(const Path& path) const {
  return static_cast<PathIndex>(&path - summary_.tree.data());
}

const Scope& AdviceInput::scope_of(const Path& path) const {
  return scopes_[static_cast<std::size_t>(index_of(path))];
}

std::uint64_t AdviceInput::each(std::uint64_t count) const {
  return count / std::max<std::size_t>(summary_.processes.size(), 1);
}

std::vector<Allocation> AdviceInput::allocations_in(const Scope& scope) const {
  std::vector<Allocation> allocations;
  for (const Path* path : scope.children) {
    const auto found = path->kind == Kind::allocation && path->calls > 0 ? views_.find(path->fields)
                                                                         : views_.end();
    if (found == views_.end()) continue;
    const auto [space, view] = found->second;
    if (view->allocations > 0 && !is_kokkos_label(view->label))
      allocations.push_back({path, space, view});
  }
  return allocations;
}

std::optional<PathIndex> AdviceInput::path_of(const Space& space, const View& view) const {
  return heaviest(
      summary_,
      [fields = fields_for(space, view)](const Path& path) { return path.fields == fields; },
      [](const Path& path) { return path.bytes; });
}

std::optional<PathIndex> AdviceInput::path_of(const Kernel& kernel) const {
  return heaviest(
      summary_,
      [&](const Path& path) { return path.kind == kernel.kind && path.label == kernel.label; },
      [](const Path& path) { return std::max(path.total, path.device); });
}

Seconds AdviceInput::median_setup_of(const View& view) const {
  const auto found = median_setups_.find(view.label);
  return found != median_setups_.end() ? found->second : Seconds{};
}

Seconds AdviceInput::idle_in(const Path& path) const {
  return idle_[static_cast<std::size_t>(index_of(path))];
}

Seconds AdviceInput::cost_of_copy(const Path& path) const {
  if (path.device > Seconds{}) return path.device + idle_in(path);
  // Kokkos and the recorder spend about this on announcing each fence, and only under a tool.
  Seconds announcing{};
  for (const Path* inner : scope_of(path).children) announcing += times(100ns, inner->calls);
  return std::max(path.total - announcing, path.total / 2);
}

std::vector<std::vector<const Process*>> AdviceInput::neighbourhoods() const {
  std::vector<std::vector<const Process*>> groups;
  std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, std::size_t> places;
  std::map<std::pair<std::size_t, std::int32_t>, bool> has_rank;
  for (const Process& process : summary_.processes) {
    const std::size_t group =
        process.rank
            ? places.try_emplace({process.execution, process.job, process.host}, groups.size())
                  .first->second
            : groups.size();
    if (group == groups.size()) groups.emplace_back();
    // A rank's script may run one program after another.
    if (!std::exchange(has_rank[{group, process.rank.value_or(0)}], true))
      groups[group].push_back(&process);
  }
  return groups;
}

std::string AdviceInput::place_of(std::optional<PathIndex> path) const {
  constexpr int most_levels = 5;
  std::string text;
  for (int level = 0; path; path = summary_.at(*path).parent) {
    if (!text.empty()) text.insert(0, "/");
    if (++level > most_levels) return "…" + text;
    text.insert(0, elided(or_unnamed(summary_.at(*path).name), 48));
  }
  return text;
}

std::string AdviceInput::in(std::optional<PathIndex> path) const {
  return path ? " in " + place_of(path) : "";
}

std::string others_text(std::size_t count) {
  if (count == 0) return "";
  return fmt::format(", along with {} {},", count_text(count), count == 1 ? "other" : "others");
}

std::string named(std::string_view label) { return quote_view(elided(label, 60)); }

bool is_kokkos_label(std::string_view label) {
  return format::starts_with(label, "Kokkos::") || format::starts_with(label, "HostSpace::") ||
         format::starts_with(label, "SharedAllocationRecord");
}

Seconds cpu_wait(const Summary& summary, std::optional<std::int32_t> rank) {
  Seconds time{};
  for (const Process& process : summary.processes) {
    if (!rank || (process.rank == rank && process.job_number == summary.job.number))
      time += process.resources.cpu_wait;
  }
  return time;
}

Seconds host_kernel_time(const Summary& summary) {
  Seconds time{};
  for (const Kernel& kernel : summary.kernels) {
    if (format::is_synchronous(kernel.backend)) time += kernel.timing.charged;
  }
  return time;
}

}  // namespace quern::analysis::advice
