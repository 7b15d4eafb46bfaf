// SPDX-License-Identifier: Apache-2.0
// "push A, push B, pop, work, pop" is what two overlapping regions look like: the first pop was
// meant for A, but a pop has no name and ends B at once.
#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings near_empty_region(const AdviceInput& input) {
  const Summary& summary = input.summary();
  for (const Scope& scope : input.scopes()) {
    if (!scope.path || !scope.children.empty()) continue;
    const Path& path = summary.at(*scope.path);
    if (path.kind != Kind::region || !path.parent) continue;
    const Path& parent = summary.at(*path.parent);
    const bool is_instant =
        path.total < times(2us, path.calls) && path.total * 1000 <= parent.total;
    if (parent.kind != Kind::region || parent.calls != path.calls || !is_instant) continue;
    return {{path.label, scope.path,
             fmt::format("Region {} ends as soon as it begins", named(path.name)),
             fmt::format(
                 "A pop ends the innermost region: if it should overlap {}, use profile sections.",
                 named(parent.name))}};
  }
  return {};
}

}  // namespace quern::analysis::advice
