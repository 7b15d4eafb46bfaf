// SPDX-License-Identifier: Apache-2.0
// Many deep copies in a row, each so small that only its fixed cost counts.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "analysis/names/copy_ends.hpp"

namespace quern::analysis::advice {

Findings tiny_copies(const AdviceInput& input) {
  Findings findings;
  for (const Scope& scope : input.scopes()) {
    Suspects copies;
    std::uint64_t other_calls = 0;
    for (const Path* path : scope.children) {
      const bool is_other_work = model::is_kernel(path->kind) || path->kind == Kind::region ||
                                 path->kind == Kind::mpi_call;
      if (is_other_work && !is_kokkos_label(path->label)) other_calls += path->calls;
      if (path->kind != Kind::copy || path->calls == 0 || !is_tiny_copy(*path)) continue;
      const auto [from, to] = ends_of_copy(path->fields);
      copies.add(*path, from.is_scalar() ? to.view : from.view, input.cost_of_copy(*path));
    }
    // Copies on the two sides of a kernel cannot be joined.
    const std::uint64_t rounds = std::max(scope.calls, other_calls);
    if (input.each(copies.calls) < 200 || copies.calls / 4 < rounds) continue;
    findings.push_back(
        {copies.worst_label, input.index_of(*copies.worst),
         fmt::format("View {}{} is copied {} times{}, only {} at a time", named(copies.worst_label),
                     copies.others(), count_text(input.each(copies.worst->calls)),
                     input.in(scope.path), size_text(copies.worst->bytes / copies.worst->calls)),
         "Copy the pieces as one View, or gather them in one kernel.",
         copies.cost - times(copies.cost, rounds) / static_cast<double>(copies.calls)});
  }
  return findings;
}

}  // namespace quern::analysis::advice
