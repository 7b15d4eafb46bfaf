// SPDX-License-Identifier: Apache-2.0
#include "export/stacks.hpp"

#include <algorithm>

#include "analysis/breakdown.hpp"
#include "analysis/selection.hpp"
#include "export/job.hpp"

namespace quern::exports {

void for_each_stack(const analysis::Summary& summary,
                    const std::function<void(const Stack&)>& visit) {
  const auto whole = [](model::Seconds time) {
    return static_cast<std::uint64_t>(nanoseconds(time));
  };
  // Each stack lists all its frames, and regions that are never popped nest without end.
  constexpr std::size_t deepest = 255;
  const std::vector<model::Seconds> device_self = analysis::device_self_times(summary);
  Stack stack{{{program_of(summary), program_of(summary)}}, {whole(summary.split.outside_regions)}};
  visit(stack);
  for (const auto [index, depth] : analysis::walk_tree(summary, analysis::SortKey::time)) {
    const analysis::Path& path = summary.at(index);
    stack.frames.resize(1 + std::min(depth, deepest));
    stack.frames.push_back({analysis::or_unnamed(path.name), path.label});
    stack.values = {whole(path.self), whole(device_self[static_cast<std::size_t>(index)]),
                    path.calls, path.bytes};
    visit(stack);
  }
}

}  // namespace quern::exports
