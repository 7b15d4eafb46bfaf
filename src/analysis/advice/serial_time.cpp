// SPDX-License-Identifier: Apache-2.0
// Time on one thread, in a program that has many or a GPU.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "analysis/samples/samples.hpp"

namespace quern::analysis::advice {
namespace {

// The program's innermost function that has most samples at a path.
std::string hottest_function_text(const Summary& summary, std::optional<PathIndex> path) {
  if (!summary.samples) return "";
  std::map<std::string_view, Seconds> times;
  for (const SampledStack& stack : summary.samples->stacks) {
    if (stack.path != path || stack.thread != SampledThread::calling) continue;
    const auto own = summary.samples->innermost_own(stack);
    if (own != stack.frames.rend()) times[summary.samples->at(*own).function] += stack.cpu;
  }
  const auto most = std::max_element(
      times.begin(), times.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most != times.end() ? ", most of all in " + named(most->first) : "";
}

// Kokkos prepares a launch before it announces it, and a stretch between two kernels that is
// shorter than a launch would only get longer as a kernel of its own.
Seconds time_between_launches(const Scope& scope) {
  Seconds time{};
  for (const Path* path : scope.children) {
    if (model::is_kernel(path->kind)) time += times(team_launch_time, path->calls);
  }
  return time;
}

// What may be set-up, of the program or of Kokkos, looks large only because a trial run is short.
bool is_worth_naming(const AdviceInput& input, const Scope& scope, Seconds time) {
  const auto is_in_loop = [&](const Path* path) {
    return model::is_kernel(path->kind) && input.each(path->calls) >= 10;
  };
  return time > 0.05 * input.summary().split.whole &&
         (input.each(scope.calls) >= 10 ||
          std::any_of(scope.children.begin(), scope.children.end(), is_in_loop) ||
          time >= times(1s, input.summary().processes.size()));
}

}  // namespace

Findings serial_time(const AdviceInput& input) {
  const Summary& summary = input.summary();
  const bool has_gpu = !summary.device.gpus.empty();
  const std::uint32_t threads = summary.openmp_threads.value_or(1);
  if ((!has_gpu && threads < 2) || summary.split.threads > summary.processes.size()) return {};
  const double part_saved = has_gpu ? 1 : 1 - 1.0 / threads;
  const std::string idlers = has_gpu        ? "the GPU waits"
                             : threads == 2 ? "the other waits"
                                            : fmt::format("{} others wait", threads - 1);
  const auto cap_text = [&](Seconds time) {
    return fmt::format("while {}, which caps any speed-up at {:.1f} times", idlers,
                       summary.split.whole / time);
  };

  Findings findings;
  for (const Scope& scope : input.scopes()) {
    const Path* region = scope.path ? &summary.at(*scope.path) : nullptr;
    if (region != nullptr &&
        (region->kind != Kind::region || scope.is_in_kernel || region->in_workers > Seconds{}))
      continue;
    const Seconds time = has_gpu ? std::min(scope.own_idle, scope.self) : scope.self;
    const Seconds movable = std::min(time, scope.self - time_between_launches(scope));
    if (!is_worth_naming(input, scope, movable)) continue;
    findings.push_back(
        {region != nullptr ? region->label : "", scope.path,
         fmt::format("One thread spends {} of the run outside Kokkos{}{}, {}",
                     share_text(time / summary.split.whole),
                     region != nullptr ? input.in(scope.path) : " and outside all regions",
                     hottest_function_text(summary, scope.path), cap_text(time)),
         summary.samples ? "Move that work into kernels."
                         : "Move that work into kernels; quern run --sample shows what it is.",
         movable * part_saved});
  }
  for (const Kernel& kernel : summary.kernels) {
    const Seconds time = kernel.timing.charged;
    if (has_gpu || kernel.backend != Backend::serial || time <= 0.05 * summary.split.whole)
      continue;
    findings.push_back(
        {kernel.label, input.path_of(kernel),
         fmt::format("Kernel {} runs on Kokkos::Serial {}", named(kernel.name), cap_text(time)),
         "Give its policy the default execution space.", time * part_saved});
  }
  return findings;
}

}  // namespace quern::analysis::advice
