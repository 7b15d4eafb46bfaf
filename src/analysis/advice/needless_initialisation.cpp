// SPDX-License-Identifier: Apache-2.0
// Views that spend much of a short life being zeroed.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "format/affixes.hpp"

namespace quern::analysis::advice {
namespace {

// Kokkos may zero with one thread however many it has, and else does so in a kernel of its own.
bool is_zeroed_by_one_thread(const Casebook& casebook, const Scope& scope) {
  const auto is_kernel = [](const Path* path) { return model::is_kernel(path->kind); };
  return std::any_of(scope.children.begin(), scope.children.end(), [&](const Path* path) {
    const auto& inside = casebook.scope_of(*path).children;
    return is_kernel(path) && format::ends_with(path->label, "via memset") &&
           std::none_of(inside.begin(), inside.end(), is_kernel);
  });
}

// On the host most of that time goes to page faults, which would only move to the next kernel. What
// is saved is one pass over the memory, at a rate that is assumed, and their lack of threads.
Seconds cost_of_zeroing(const Summary& summary, const Allocation& allocation, bool by_one_thread) {
  constexpr double bytes_per_second_and_thread = 7e9;
  constexpr std::uint32_t threads_that_saturate = 8;
  const auto [path, space, view] = allocation;
  const Seconds setup = times(view->setup, path->calls) / static_cast<double>(view->allocations);
  if (format::is_device_space(space->name)) return setup;
  const double threads = std::clamp(summary.openmp_threads.value_or(1), 1U, threads_that_saturate);
  const Seconds pass(static_cast<double>(path->bytes) / (bytes_per_second_and_thread * threads));
  return std::min(setup, pass + (by_one_thread ? setup * (1 - 1 / threads) : Seconds{}));
}

}  // namespace

Findings needless_initialisation(const Casebook& casebook) {
  Findings findings;
  for (const Scope& scope : casebook.scopes()) {
    Suspects views;
    Seconds setup{};

    const bool by_one_thread = is_zeroed_by_one_thread(casebook, scope);
    for (const Allocation& allocation : casebook.allocations_in(scope)) {
      const View& view = *allocation.view;
      const bool is_short_lived =
          view.live_bytes == 0 && view.lived > Seconds{} && view.setup >= 0.15 * view.lived;
      if (!is_short_lived || casebook.each(allocation.path->calls) >= 10) continue;
      views.add(*allocation.path, view.label,
                cost_of_zeroing(casebook.summary(), allocation, by_one_thread));
      if (views.worst == allocation.path)
        setup = view.setup / static_cast<double>(view.allocations);
    }
    if (views.count == 0) continue;
    findings.push_back({views.worst_label, casebook.index_of(*views.worst),
                        fmt::format("View {}{}{} is short-lived, and takes {} to initialise",
                                    named(views.worst_label), casebook.in(scope.path),
                                    views.others(), time_text(setup)),
                        "If it is written before it is read, allocate it with "
                        "Kokkos::view_alloc(Kokkos::WithoutInitializing, label).",
                        views.cost});
  }
  return findings;
}

}  // namespace quern::analysis::advice
