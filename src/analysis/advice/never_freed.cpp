// SPDX-License-Identifier: Apache-2.0
// Views that are still alive when Kokkos is finalised. They may be in use to the last step, and
// freeing them then would not lower the peak, so this promises no memory.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings never_freed(const AdviceInput& input) {
  Findings findings;
  for (const Space& space : input.summary().memory) {
    std::uint64_t bytes = 0;
    std::size_t labels = 0;
    const View* worst = nullptr;
    for (const View& view : space.views) {
      if (view.never_freed_bytes == 0 || is_kokkos_label(view.label)) continue;
      bytes += view.never_freed_bytes;
      ++labels;
      if (worst == nullptr || view.never_freed_bytes > worst->never_freed_bytes) worst = &view;
    }
    bytes /= std::max<std::uint64_t>(space.processes, 1);
    if (bytes < std::max<std::uint64_t>(space.largest_peak_bytes / 100, 1U << 20U)) continue;
    const auto path = input.path_of(space, *worst);
    findings.push_back(
        {worst->label, path,
         fmt::format("View {}{} is allocated{} and never freed, which leaves {} of {} memory alive "
                     "at Kokkos::finalize",
                     named(worst->label), others_text(labels - 1),
                     input.in(path ? input.summary().at(*path).parent : path), size_text(bytes),
                     space.name),
         "Destroy what holds it, or call kokkos_free, before then. That alone saves no memory, but "
         "Kokkos aborts if a View is destroyed later."});
  }
  return findings;
}

}  // namespace quern::analysis::advice
