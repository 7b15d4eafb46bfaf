// SPDX-License-Identifier: Apache-2.0
#include "analysis/advice.hpp"

#include <fmt/core.h>

#include <array>

namespace quern::analysis {
namespace {

// "push A, push B, pop, work, pop" is what two overlapping regions look like: the first pop was
// meant for A, but a pop has no name and ends B at once.
void near_empty_region(const Summary& summary, std::vector<Advice>& advice) {
  std::vector<bool> has_children(summary.tree.size());
  for (const Path& path : summary.tree) {
    if (path.parent) has_children[static_cast<std::size_t>(*path.parent)] = true;
  }
  for (std::size_t index = 0; index < summary.tree.size(); ++index) {
    const Path& path = summary.tree[index];
    if (path.kind != Kind::region || !path.parent || has_children[index]) continue;
    const Path& parent = summary.at(*path.parent);
    const bool is_instant =
        path.total < std::chrono::microseconds(2) * static_cast<double>(path.calls);
    if (parent.kind != Kind::region || parent.calls != path.calls || !is_instant ||
        path.total * 1000 > parent.total)
      continue;
    advice.push_back(
        {"near-empty-region", path.label, Seconds{},
         fmt::format(
             "Region \"{}\" ends as soon as it begins. A pop ends the innermost region: if it "
             "should overlap \"{}\", use profile sections.",
             path.name.substr(0, 80), parent.name.substr(0, 80))});
    return;
  }
}

constexpr std::array rules{near_empty_region};

}  // namespace

std::vector<Advice> advise(const Summary& summary) {
  std::vector<Advice> advice;
  for (const auto rule : rules) rule(summary, advice);
  return advice;
}

}  // namespace quern::analysis
