// SPDX-License-Identifier: Apache-2.0
// Names one process's sampled stacks, and folds away the frames that say nothing: Kokkos' dispatch
// and accessors, the OpenMP runtime, the start of a thread, and quern itself.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/samples/samples.hpp"
#include "model/symbols.hpp"

namespace quern::analysis {

struct FoldedStack {
  std::optional<model::NodeIndex> node;
  SampledThread thread = SampledThread::calling;
  std::vector<Code> frames;
  std::vector<const model::Stacks::Frame*> sources;  ///< of the first frames, one for each
};

class StackFolder {
 public:
  StackFolder(model::Symbols& symbols, Labels& labels) : symbols_(symbols), labels_(labels) {}

  FoldedStack fold(const model::Process& process, model::FrameIndex innermost);

  /// The paths of the modules that had no names, as their files were missing or had changed.
  [[nodiscard]] const std::set<std::string_view>& missing_modules() const { return missing_; }

 private:
  enum class Owner : std::uint8_t { program, library, kokkos, openmp, quern };

  struct Named {
    Code code;
    Owner owner;
    bool is_inlined;
    const model::Stacks::Frame* frame = nullptr;
  };
  using Stack = std::vector<Named>;

  static Owner owner_of(const Code& code, bool is_inlined);
  static bool is_of_worker(const Stack& stack);
  static void keep_what_tells(Stack::const_iterator begin, Stack::const_iterator end,
                              bool is_in_kernel, FoldedStack& folded);
  const Stack& name(const model::Stacks::Frame& frame);

  model::Symbols& symbols_;
  Labels& labels_;
  std::map<std::tuple<std::string_view, std::string_view, std::uint64_t>, Stack> named_;
  std::set<std::string_view> missing_;
};

}  // namespace quern::analysis
