// SPDX-License-Identifier: Apache-2.0
// Many deep copies in a row, each so small that only its fixed cost counts.
#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "analysis/names/copy_ends.hpp"

namespace quern::analysis::advice {

Findings tiny_copies(const AdviceInput& input) {
  constexpr std::uint64_t most_bytes = 4096;
  Findings findings;
  for (const Scope& scope : input.scopes()) {
    Suspects copies;
    std::uint64_t rounds = scope.calls;
    for (const Path* path : scope.children) {
      const bool is_other_work = model::is_kernel(path->kind) || path->kind == Kind::region ||
                                 path->kind == Kind::mpi_call;
      if (is_other_work && !is_kokkos_label(path->label)) rounds = std::max(rounds, path->calls);
      if (path->kind != Kind::copy || path->calls == 0 || path->bytes / path->calls > most_bytes)
        continue;
      const auto [from, to] = ends_of_copy(path->fields);
      copies.add(*path, from.is_scalar() ? to.view : from.view, input.cost_of_copy(*path));
    }
    // One copy after each kernel has no other to be joined with.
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
