// SPDX-License-Identifier: Apache-2.0
// Runs of kernels that take less time to do than to launch.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {
namespace {

// Part of a launch comes before Kokkos announces it, and counts as the caller's own time.
constexpr auto most_before_launch = 200ns;

// What launching takes of a kernel's time, if that is most of it.
std::optional<Seconds> launch_time_of(const Summary& summary, const Path& path) {
  if (path.device > Seconds{}) {
    // The host waits in a reduction, whatever it took to launch.
    const bool is_short = path.kind == Kind::parallel_for && path.device < times(5us, path.calls);
    return is_short && path.total > path.device ? std::optional(path.total - path.device)
                                                : std::nullopt;
  }
  // On the host, launch and work cannot be told apart. Waking a team of threads takes up to this.
  const Seconds usual = times(summary.openmp_threads > 1U ? 3000ns : 100ns, path.calls);
  return path.total < 2 * usual ? std::optional(std::min(usual, 0.8 * path.total)) : std::nullopt;
}

Seconds running_time_of(const Path& path) {
  return path.device > Seconds{} ? path.device : path.total;
}

}  // namespace

Findings launch_bound(const Casebook& casebook) {
  Findings findings;
  for (const Scope& scope : casebook.scopes()) {
    Suspects kernels;
    for (const Path* path : scope.children) {
      if (!model::is_kernel(path->kind) || path->calls == 0 || is_kokkos_label(path->label))
        continue;
      const auto launching = launch_time_of(casebook.summary(), *path);
      if (!launching) continue;
      kernels.add(*path, path->label, *launching);
    }
    if (casebook.each(kernels.calls) < 1000 || kernels.calls / 4 < scope.calls) continue;
    findings.push_back(
        {kernels.worst_label, casebook.index_of(*kernels.worst),
         fmt::format("Kernel {}{} is launched {} times{} and runs for only {}",
                     named(kernels.worst->name), kernels.others(),
                     count_text(casebook.each(kernels.worst->calls)), casebook.in(scope.path),
                     time_text(running_time_of(*kernels.worst) /
                               static_cast<double>(kernels.worst->calls))),
         "Fuse the launches: move the loop around them into one kernel, as with an MDRangePolicy.",
         kernels.cost + std::min(scope.self, times(most_before_launch, kernels.calls))});
  }
  return findings;
}

}  // namespace quern::analysis::advice
