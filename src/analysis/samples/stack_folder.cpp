// SPDX-License-Identifier: Apache-2.0
#include "analysis/samples/stack_folder.hpp"

#include <algorithm>
#include <utility>

namespace quern::analysis {
namespace {

bool is_in_kernel(const model::Process& process, std::optional<model::NodeIndex> node) {
  // Regions can nest without end, and a kernel is never far above.
  for (int hops = 0; node && hops < 16; node = process.at(*node).parent, ++hops) {
    if (model::is_kernel(process.at(*node).kind)) return true;
  }
  return false;
}

}  // namespace

bool StackFolder::is_of_worker(const Stack& stack) {
  const auto first = std::find_if(stack.begin(), stack.end(), [](const Named& each) {
    return each.owner != Owner::library && each.owner != Owner::quern;
  });
  return first != stack.end() && first->owner != Owner::program;
}

// Above the program's innermost frame, only its own frames and its libraries' matter. Below it, the
// first to be called says what the program was doing.
void StackFolder::keep_what_tells(Stack::const_iterator begin, Stack::const_iterator end,
                                  bool is_in_kernel, FoldedStack& folded) {
  auto below = end;
  while (below != begin && below[-1].owner != Owner::program) --below;
  for (auto frame = begin; frame != below; ++frame) {
    if (frame->owner == Owner::program ||
        (frame->owner == Owner::library && !folded.frames.empty() && !frame->is_inlined)) {
      folded.frames.push_back(frame->code);
      folded.sources.push_back(frame->frame);
    }
  }

  // The recorder stands in front of some of the system's functions, and Kokkos calls others.
  const auto last_called =
      std::find_if(std::make_reverse_iterator(end), std::make_reverse_iterator(below),
                   [](const Named& each) { return each.owner != Owner::library; });
  const bool is_own = last_called.base() != below;
  if (is_own && last_called->owner == Owner::openmp)
    return folded.frames.push_back({openmp_runtime_name, {}, 0, {}});
  if (is_own && last_called->owner == Owner::quern &&
      !starts_with_any(last_called->code.function, {"quern::recorder::mpi", "MPI_"}) &&
      format::file_name_of(last_called->code.module) == "libquern.so")
    return folded.frames.push_back({"(quern)", {}, 0, {}});
  bool shows_kokkos = !is_in_kernel;
  for (auto frame = below; frame != end; ++frame) {
    const bool is_kokkos = frame->owner == Owner::kokkos && !frame->is_inlined;
    if ((is_kokkos && std::exchange(shows_kokkos, false)) ||
        (frame->owner == Owner::library && !frame->is_inlined))
      folded.frames.push_back(frame->code);
  }
}

FoldedStack StackFolder::fold(const model::Process& process, model::FrameIndex innermost) {
  Stack stack;
  for (std::optional<model::FrameIndex> index = innermost; index;
       index = process.stacks.at(*index).caller) {
    const model::Stacks::Frame& frame = process.stacks.at(*index);
    const std::vector<NamedCode>& named = names_.at(frame.module, frame.address);
    for (auto each = named.rbegin(); each != named.rend(); ++each) stack.push_back({*each, &frame});
  }
  std::reverse(stack.begin(), stack.end());

  const model::Stacks::Root& root = process.stacks.at(innermost).root;
  const bool is_in_call = root.node && process.at(*root.node).parent;
  const bool is_main = root.node && process.at(*root.node).main_thread;
  FoldedStack folded;
  folded.thread = !is_main && !root.is_partial && is_of_worker(stack) ? SampledThread::worker
                  : root.node                                         ? SampledThread::calling
                                                                      : SampledThread::other;
  folded.node = folded.thread == SampledThread::worker && !is_in_call ? root.beside : root.node;

  // A kernel's callers differ from thread to thread, and its place in the tree stands for them.
  const bool has_kernel = is_in_kernel(process, folded.node);
  const auto dispatch = std::find_if(stack.begin(), stack.end(), [](const Named& each) {
    return each.owner == Owner::kokkos || each.owner == Owner::openmp;
  });
  const bool is_dispatched =
      dispatch != stack.end() && (has_kernel || folded.thread == SampledThread::worker);
  keep_what_tells(is_dispatched ? dispatch : stack.begin(), stack.end(), has_kernel, folded);
  if (folded.frames.empty()) folded.frames.push_back({"(inlined into Kokkos)", {}, 0, {}});
  return folded;
}

}  // namespace quern::analysis
