// SPDX-License-Identifier: Apache-2.0
// Adds processes' sampled stacks to a summary.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analysis/samples/stack_folder.hpp"

namespace quern::analysis {

class SampleTotals {
 public:
  SampleTotals(Summary& summary, CodeNames& names)
      : summary_(summary), names_(names), folder_(names) {}

  /// The entry needs its `paths`.
  void add(const model::Process& process, const Process& entry);
  void finish();

 private:
  using Key = std::tuple<std::optional<PathIndex>, std::vector<CodeIndex>, SampledThread>;

  void add_stack(const FoldedStack& folded, std::optional<PathIndex> path,
                 const model::Stacks::Frame& frame);

  Summary& summary_;
  const CodeNames& names_;
  StackFolder folder_;
  std::map<Code, CodeIndex> indices_;
  std::map<Key, std::pair<std::uint64_t, Seconds>> stacks_;
};

}  // namespace quern::analysis
