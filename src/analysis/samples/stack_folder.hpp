// SPDX-License-Identifier: Apache-2.0
// Folds away the frames of a sampled stack that say nothing: Kokkos' dispatch and accessors, the
// OpenMP runtime, the start of a thread, and quern itself.
#pragma once

#include <optional>
#include <vector>

#include "analysis/names/code_names.hpp"
#include "analysis/samples/samples.hpp"

namespace quern::analysis {

struct FoldedStack {
  std::optional<model::NodeIndex> node;
  SampledThread thread = SampledThread::calling;
  std::vector<Code> frames;
  std::vector<const model::Stacks::Frame*> sources;  ///< of the first frames, one for each
};

class StackFolder {
 public:
  explicit StackFolder(CodeNames& names) : names_(names) {}

  FoldedStack fold(const model::Process& process, model::FrameIndex innermost);

 private:
  struct Named : NamedCode {
    const model::Stacks::Frame* frame;
  };
  using Stack = std::vector<Named>;

  static bool is_of_worker(const Stack& stack);
  static void keep_what_tells(Stack::const_iterator begin, Stack::const_iterator end,
                              bool is_in_kernel, FoldedStack& folded);

  CodeNames& names_;
};

}  // namespace quern::analysis
