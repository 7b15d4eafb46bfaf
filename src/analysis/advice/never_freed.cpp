// SPDX-License-Identifier: Apache-2.0
// Views that are still alive when Kokkos is finalised.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings never_freed(const Casebook& casebook) {
  Findings findings;
  for (const Space& space : casebook.summary().memory) {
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
    const auto path = casebook.path_of(space, *worst);
    findings.push_back(
        {worst->label,
         path,
         fmt::format("View {}{} is allocated{} and never freed from {} memory", named(worst->label),
                     labels > 1 ? fmt::format(", like {} more,", count_text(labels - 1)) : "",
                     casebook.in(path ? casebook.summary().at(*path).parent : path), space.name),
         "Destroy what holds it, or pair its kokkos_malloc with kokkos_free, before "
         "Kokkos::finalize.",
         {},
         bytes});
  }
  return findings;
}

}  // namespace quern::analysis::advice
