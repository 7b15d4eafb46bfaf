// SPDX-License-Identifier: Apache-2.0
// Views that are allocated and freed again and again.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "format/affixes.hpp"

namespace quern::analysis::advice {
namespace {

// No event times an allocation on the host, so these three are assumed. From that size up, glibc
// takes fresh pages from the system each time, and the first kernel to touch them pays.
constexpr auto cost_of_allocating = 300ns;
constexpr std::uint64_t always_fresh_bytes = std::uint64_t{32} << 20U;
constexpr double fresh_bytes_per_second = 2e9;

// Many Views of one label that are alive together are not made again.
bool is_made_again(const View& view) {
  return view.allocated_bytes / 4 >=
         std::max({view.most_live_bytes, view.at_peak_bytes, view.live_bytes});
}

Seconds cost_of(const Allocation& allocation) {
  const auto [path, space, view] = allocation;
  const bool is_touched_later = view->setup == Seconds{} && !format::is_device_space(space->name) &&
                                path->bytes / path->calls >= always_fresh_bytes;
  return times(view->setup, path->calls) / static_cast<double>(view->allocations) +
         times(cost_of_allocating, path->calls) +
         Seconds(is_touched_later ? static_cast<double>(path->bytes) / fresh_bytes_per_second : 0);
}

// On a GPU, the driver's calls and Kokkos' fences stand beside the allocation in the tree.
Seconds idle_for_allocations(const Casebook& casebook, const Scope& scope) {
  Seconds idle{};
  for (const Path* path : scope.children) {
    const bool is_memory_call =
        path->kind == Kind::device_call && format::starts_with(path->label, "cuMem");
    const bool is_set_up = is_kokkos_label(path->label) &&
                           path->label.find("Unnamed") == std::string_view::npos &&
                           path->label.find("parallel_") == std::string_view::npos;
    if (is_memory_call || is_set_up) idle += casebook.idle_in(*path);
  }
  return idle;
}

}  // namespace

Findings allocation_in_loop(const Casebook& casebook) {
  Findings findings;
  for (const Scope& scope : casebook.scopes()) {
    Suspects views;
    bool is_on_device = false;
    bool is_zeroed = false;
    for (const Allocation& allocation : casebook.allocations_in(scope)) {
      if (casebook.each(allocation.path->calls) < 10 || !is_made_again(*allocation.view)) continue;
      views.add(*allocation.path, allocation.view->label, cost_of(allocation));
      is_on_device = is_on_device || format::is_device_space(allocation.space->name);
      if (views.worst == allocation.path) is_zeroed = allocation.view->setup > Seconds{};
    }
    if (views.count == 0) continue;
    findings.push_back(
        {views.worst_label, casebook.index_of(*views.worst),
         fmt::format("View {}{} is allocated {}{} times{}", named(views.worst_label),
                     views.others(), is_zeroed ? "and zeroed " : "",
                     count_text(casebook.each(views.worst->calls)), casebook.in(scope.path)),
         views.count > 1 ? "Allocate them once, outside the loop."
                         : "Allocate it once, outside the loop.",
         views.cost + (is_on_device ? idle_for_allocations(casebook, scope) : Seconds{})});
  }
  return findings;
}

}  // namespace quern::analysis::advice
