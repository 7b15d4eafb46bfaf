// SPDX-License-Identifier: Apache-2.0
#include "export/stacks.hpp"

#include <algorithm>

#include "analysis/samples/samples.hpp"
#include "analysis/selection.hpp"
#include "analysis/totals/breakdown.hpp"
#include "export/job.hpp"

namespace quern::exports {
namespace {

using Visit = std::function<void(const Stack&)>;

std::uint64_t whole(model::Seconds time) { return static_cast<std::uint64_t>(nanoseconds(time)); }

void visit_samples_under(std::optional<analysis::PathIndex> path, const analysis::Samples& samples,
                         Stack stack, const Visit& visit) {
  const std::size_t base = stack.frames.size();
  const std::vector<analysis::CodeIndex> none;
  const std::vector<analysis::CodeIndex>* before = &none;
  auto each = std::partition_point(samples.stacks.begin(), samples.stacks.end(),
                                   [&](const auto& other) { return other.path < path; });
  for (; each != samples.stacks.end() && each->path == path; before = &each++->frames) {
    const auto end = each->frames.end();
    auto code = std::mismatch(each->frames.begin(), end - 1, before->begin(), before->end()).first;
    stack.frames.resize(base + static_cast<std::size_t>(code - each->frames.begin()));
    for (stack.values = {}; code != end; ++code) {
      const analysis::Code& frame = samples.at(*code);
      stack.frames.push_back({frame.function, frame.function, frame.file, frame.line});
      if (code + 1 == end) stack.values = {0, 0, 0, 0, each->count, whole(each->cpu)};
      visit(stack);
    }
  }
}

}  // namespace

void for_each_stack(const analysis::Summary& summary, const Visit& visit) {
  // Each stack lists all its frames, and regions that are never popped nest without end.
  constexpr std::size_t deepest = 255;
  const std::vector<model::Seconds> device_self = analysis::device_self_times(summary);
  Stack stack{{{program_of(summary), program_of(summary)}}, {whole(summary.split.outside_regions)}};
  visit(stack);
  if (summary.samples) visit_samples_under(std::nullopt, *summary.samples, stack, visit);
  for (const auto [index, depth] : analysis::walk_tree(summary, analysis::SortKey::time)) {
    const analysis::Path& path = summary.at(index);
    stack.frames.resize(1 + std::min(depth, deepest));
    stack.frames.push_back({analysis::or_unnamed(path.name), path.label});
    stack.values = {whole(path.self), whole(device_self[static_cast<std::size_t>(index)]),
                    path.calls, path.bytes};
    visit(stack);
    if (summary.samples) visit_samples_under(index, *summary.samples, stack, visit);
  }
}

}  // namespace quern::exports
