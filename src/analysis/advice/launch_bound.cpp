// SPDX-License-Identifier: Apache-2.0
// Runs of kernels that take less time to do than to launch.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {
namespace {

// Part of a launch comes before Kokkos announces it, and counts as the caller's own time.
constexpr auto most_before_launch = 200ns;

// A launch costs this much less once the program runs without quern.
constexpr auto recording_time = 15ns;

// What launching takes of a kernel's time, if that is most of it.
std::optional<Seconds> launch_time_of(const AdviceInput& input, const Path& path) {
  if (path.device > Seconds{}) {
    // The host waits in a reduction, whatever it took to launch.
    const bool is_short = path.kind == Kind::parallel_for && path.device < times(5us, path.calls);
    if (!is_short || path.total <= path.device) return std::nullopt;
    // A launch costs nothing while the GPU is still busy with earlier work.
    return std::min(path.total - path.device, input.idle_in(path));
  }
  // On the host, launch and work cannot be told apart.
  const Seconds usual =
      times(input.summary().openmp_threads > 1U ? team_launch_time : 100ns, path.calls);
  return path.total < 2 * usual ? std::optional(std::min(usual, 0.8 * path.total)) : std::nullopt;
}

Seconds running_time_of(const Path& path) {
  return path.device > Seconds{} ? path.device : path.total;
}

bool is_own_kernel(const Path& path) {
  return model::is_kernel(path.kind) && path.calls > 0 && !is_kokkos_label(path.label);
}

// A program may have no region for its steps. Then the short kernels take turns with whatever else
// comes again and again, and one step's cannot be fused with the next one's.
std::uint64_t steps_in(const AdviceInput& input, const Scope& scope) {
  std::vector<std::uint64_t> counts;
  std::uint64_t long_launches = 0;
  for (const Path* path : scope.children) {
    const bool is_work =
        is_own_kernel(*path) || path->kind == Kind::region || path->kind == Kind::mpi_call;
    if (is_work && input.each(path->calls) >= 10) counts.push_back(path->calls);
    if (is_own_kernel(*path) && !launch_time_of(input, *path))
      long_launches = std::max(long_launches, path->calls);
  }
  if (counts.size() < 2) return scope.calls;
  // Some work comes only now and then, and some many times in a step.
  const auto middle = counts.begin() + static_cast<std::ptrdiff_t>((counts.size() - 1) / 2);
  std::nth_element(counts.begin(), middle, counts.end());
  return std::max(*middle, long_launches);
}

}  // namespace

Findings launch_bound(const AdviceInput& input) {
  Findings findings;
  for (const Scope& scope : input.scopes()) {
    const bool is_a_step = input.each(scope.calls) >= 10;
    const std::uint64_t rounds = is_a_step ? scope.calls : steps_in(input, scope);
    Suspects kernels;
    for (const Path* path : scope.children) {
      if (!is_own_kernel(*path) || (!is_a_step && path->calls / 4 < rounds)) continue;
      if (const auto launching = launch_time_of(input, *path))
        kernels.add(*path, path->label, *launching);
    }
    if (input.each(kernels.calls) < 1000 || kernels.calls / 4 < rounds) continue;
    // One launch in each round remains.
    const double part_saved = 1 - static_cast<double>(rounds) / static_cast<double>(kernels.calls);
    const Seconds seen =
        kernels.cost + std::min(scope.self, times(most_before_launch, kernels.calls));
    findings.push_back(
        {kernels.worst_label, input.index_of(*kernels.worst),
         fmt::format("Kernel {}{} is launched {} times{} and runs for only {} on average",
                     named(kernels.worst->name), kernels.others(),
                     count_text(input.each(kernels.worst->calls)), input.in(scope.path),
                     time_text(running_time_of(*kernels.worst) /
                               static_cast<double>(kernels.worst->calls))),
         "Fuse the launches: move the loop around them into one kernel, as with an MDRangePolicy.",
         part_saved * (seen - std::min(seen, times(recording_time, kernels.calls)))});
  }
  return findings;
}

}  // namespace quern::analysis::advice
