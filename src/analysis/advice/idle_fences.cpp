// SPDX-License-Identifier: Apache-2.0
// Fences and scalar results, after each of which the GPU stands until the host has launched again.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "analysis/names/copy_ends.hpp"

namespace quern::analysis::advice {
namespace {

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_for_result(const Path& path) {
  return path.kind == Kind::copy || holds(path.label, "result being");
}

// Those that the program asked for, and not Kokkos for an allocation or a copy.
std::uint64_t waits_at(const Path& path) {
  if (path.kind == Kind::copy)
    return path.device > Seconds{} && ends_of_copy(path.fields).to.is_scalar() ? path.calls : 0;
  const bool is_asked_for =
      !is_kokkos_label(path.label) || holds(path.label, "Unnamed") || is_for_result(path);
  return is_asked_for ? path.device_fences : 0;
}

std::string wait_text(const Path& path) {
  if (is_for_result(path)) return "a scalar result";
  return is_kokkos_label(path.label) ? "a fence" : "fence " + named(path.label);
}

}  // namespace

Findings idle_fences(const AdviceInput& input) {
  const Summary& summary = input.summary();
  Suspects places;
  std::uint64_t waits = 0;
  std::uint64_t launches = 0;
  Seconds idle{};
  for (const Scope& scope : input.scopes()) {
    if (scope.is_in_kernel || (scope.path && summary.at(*scope.path).kind != Kind::region))
      continue;
    const std::uint64_t earlier_waits = waits;
    for (const Path* path : scope.children) {
      if (input.each(path->calls) < 50) continue;
      const std::uint64_t its_waits = waits_at(*path);
      const bool launches_work = model::is_kernel(path->kind) && path->device > Seconds{};
      // The worst place is that with the most waits, so each is given the same cost.
      if (its_waits > 0) places.add(*path, path->label, times(1s, its_waits));
      if (its_waits > 0 || launches_work) idle += input.idle_in(*path);
      waits += its_waits;
      launches += launches_work ? path->calls : 0;
    }
    if (scope.path && (waits > earlier_waits || input.each(scope.calls) >= 50))
      idle += scope.own_idle;
  }
  // Few programs can do without one wait in a step of many kernels.
  if (waits == 0 || waits < launches / 4) return {};

  const Path& worst = *places.worst;

  // Without the waits, the host's work and the GPU's overlap, and the shorter is hidden.
  return {
      {worst.label, input.index_of(worst),
       fmt::format("The GPU runs dry {} times in {} launches, most often for {}{}",
                   count_text(input.each(waits)), count_text(input.each(launches)),
                   wait_text(worst), input.in(worst.parent)),
       is_for_result(worst)
           ? "Reduce into a View on the device, and read it less often, or in the next kernel."
           : "Remove the fence: kernels of one execution space instance run in order without it.",
       std::min(idle, summary.device.busy + times(2us, launches))}};
}

}  // namespace quern::analysis::advice
