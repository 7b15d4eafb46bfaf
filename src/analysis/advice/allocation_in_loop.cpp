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

// The Views of a program's set-up may have the same label, most often none. Their pages are new, so
// they cost far more than those of the loop, whose cost the median tells.
Seconds setup_in_loop(const AdviceInput& input, const Allocation& allocation) {
  const auto [path, space, view] = allocation;
  const Seconds mean = times(view->setup, path->calls) / static_cast<double>(view->allocations);
  if (format::is_device_space(space->name)) return mean;
  return std::min(
      mean, std::max(times(input.median_setup_of(*view), path->calls), time_to_write(path->bytes)));
}

Seconds cost_of(const AdviceInput& input, const Allocation& allocation) {
  const auto [path, space, view] = allocation;
  const bool is_touched_later = view->setup == Seconds{} && !format::is_device_space(space->name) &&
                                path->bytes / path->calls >= always_fresh_bytes;
  return setup_in_loop(input, allocation) + times(cost_of_allocating, path->calls) +
         Seconds(is_touched_later ? static_cast<double>(path->bytes) / fresh_bytes_per_second : 0);
}

bool is_memory_function(std::string_view name) {
  constexpr std::array prefixes{"cuMem", "hipMem", "hipMalloc", "hipFree", "hipHost"};
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [name](const char* prefix) { return format::starts_with(name, prefix); });
}

// On a GPU, the driver's calls and Kokkos' fences stand beside the allocation in the tree. So may
// the kernels that zero host Views, which are either counted already or no part of the loop.
Seconds idle_for_allocations(const AdviceInput& input, const Scope& scope) {
  Seconds idle{};
  for (const Path* path : scope.children) {
    const bool is_memory_call = path->kind == Kind::device_call && is_memory_function(path->label);
    const bool is_set_up = is_kokkos_label(path->label) &&
                           path->label.find("Unnamed") == std::string_view::npos &&
                           path->label.find("parallel_") == std::string_view::npos;
    const bool is_host_kernel = model::is_kernel(path->kind) && path->device == Seconds{};
    if (is_memory_call || (is_set_up && !is_host_kernel)) idle += input.idle_in(*path);
  }
  return idle;
}

}  // namespace

Findings allocation_in_loop(const AdviceInput& input) {
  Findings findings;
  for (const Scope& scope : input.scopes()) {
    Suspects views;
    bool is_on_device = false;
    bool is_zeroed = false;
    for (const Allocation& allocation : input.allocations_in(scope)) {
      if (input.each(allocation.path->calls) < 10 || !is_made_again(*allocation.view)) continue;
      views.add(*allocation.path, allocation.view->label, cost_of(input, allocation));
      is_on_device = is_on_device || format::is_device_space(allocation.space->name);
      if (views.worst == allocation.path) is_zeroed = allocation.view->setup > Seconds{};
    }
    if (views.count == 0) continue;
    findings.push_back(
        {views.worst_label, input.index_of(*views.worst),
         fmt::format("View {}{} is allocated {}{} times{}", named(views.worst_label),
                     views.others(), is_zeroed ? "and zeroed " : "",
                     count_text(input.each(views.worst->calls)), input.in(scope.path)),
         views.count > 1 ? "Allocate them once, outside the loop."
                         : "Allocate it once, outside the loop.",
         views.cost + (is_on_device ? idle_for_allocations(input, scope) : Seconds{})});
  }
  return findings;
}

}  // namespace quern::analysis::advice
