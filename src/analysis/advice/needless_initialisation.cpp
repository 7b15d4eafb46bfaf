// SPDX-License-Identifier: Apache-2.0
// Temporary Views that spend much of their life being zeroed.
#include <algorithm>
#include <set>

#include "analysis/advice/rules.hpp"
#include "format/affixes.hpp"

namespace quern::analysis::advice {
namespace {

// Kokkos may zero with one thread however many it has, and else does so in a kernel of its own.
bool is_zeroed_by_one_thread(const AdviceInput& input, const Scope& scope) {
  const auto is_kernel = [](const Path* path) { return model::is_kernel(path->kind); };
  return std::any_of(scope.children.begin(), scope.children.end(), [&](const Path* path) {
    const auto& inside = input.scope_of(*path).children;
    return is_kernel(path) && format::ends_with(path->label, "via memset") &&
           std::none_of(inside.begin(), inside.end(), is_kernel);
  });
}

// The time in the program's own kernels on several threads, at or below a scope.
Seconds time_in_team_kernels(const AdviceInput& input, const Scope& scope) {
  std::set<std::string_view> labels;
  for (const Kernel& kernel : input.summary().kernels) {
    if (kernel.origin != Origin::kokkos && kernel.backend != Backend::serial)
      labels.insert(kernel.label);
  }
  Seconds time{};
  for (std::vector<const Path*> left = scope.children; !left.empty();) {
    const Path& path = *left.back();
    left.pop_back();
    const std::vector<const Path*>& inside = input.scope_of(path).children;
    if (path.kind == Kind::region) left.insert(left.end(), inside.begin(), inside.end());
    if (model::is_kernel(path.kind) && labels.count(path.label) != 0) time += path.total;
  }
  return time;
}

// On the host most of that time goes to page faults, which would only move to whatever writes the
// View first. What is saved is one pass over the memory. If one thread zeroes it and a kernel then
// fills it, the faults are also shared out.
Seconds cost_of_zeroing(const AdviceInput& input, const Scope& scope,
                        const Allocation& allocation) {
  constexpr std::uint32_t threads_that_saturate = 8;
  const auto [path, space, view] = allocation;
  const Seconds setup = times(view->setup, path->calls) / static_cast<double>(view->allocations);
  if (format::is_device_space(space->name)) return setup;
  const double threads =
      std::clamp(input.summary().openmp_threads.value_or(1), 1U, threads_that_saturate);
  const Seconds pass = time_to_write(path->bytes) / threads;
  const bool are_faults_shared = threads > 1 && is_zeroed_by_one_thread(input, scope) &&
                                 time_in_team_kernels(input, scope) >= pass / 2;
  return std::min(setup, pass + (are_faults_shared ? setup * (1 - 1 / threads) : Seconds{}));
}

// A View that holds the program's state is zeroed once, which looks costly only if the run is a
// short trial. A long set-up can make even its life look short, so one that is made just once
// must also take a second.
bool is_temporary(const AdviceInput& input, const View& view) {
  const Summary& summary = input.summary();
  if (view.live_bytes != 0 || !(view.lived > Seconds{})) return false;
  Seconds with_kokkos{};
  for (const Process& process : summary.processes)
    with_kokkos += process.duration - process.without_kokkos;
  const Seconds life = view.lived / static_cast<double>(view.allocations);
  const bool is_remade = view.allocated_bytes / 2 >= view.most_live_bytes;
  return times(life, summary.processes.size()) < with_kokkos / 3 &&
         (is_remade || view.setup >= times(1s, summary.processes.size()));
}

}  // namespace

Findings needless_initialisation(const AdviceInput& input) {
  Findings findings;
  for (const Scope& scope : input.scopes()) {
    Suspects views;
    const View* worst = nullptr;
    for (const Allocation& allocation : input.allocations_in(scope)) {
      const View& view = *allocation.view;
      if (input.each(allocation.path->calls) >= 10 || view.setup < 0.15 * view.lived ||
          !is_temporary(input, view))
        continue;
      views.add(*allocation.path, view.label, cost_of_zeroing(input, scope, allocation));
      if (views.worst == allocation.path) worst = &view;
    }
    if (worst == nullptr) continue;
    const auto each_time = [&](Seconds time) {
      return time_text(time / static_cast<double>(worst->allocations));
    };
    findings.push_back({views.worst_label, input.index_of(*views.worst),
                        fmt::format("View {}{}{} lives for {}, and takes {} of that to initialise",
                                    named(views.worst_label), input.in(scope.path), views.others(),
                                    each_time(worst->lived), each_time(worst->setup)),
                        "If it is written before it is read, allocate it with "
                        "Kokkos::view_alloc(Kokkos::WithoutInitializing, label).",
                        views.cost});
  }
  return findings;
}

}  // namespace quern::analysis::advice
