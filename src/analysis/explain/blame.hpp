// SPDX-License-Identifier: Apache-2.0
// Finds the instruction that a sample waited for.
//
// An interrupt comes between instructions, and so after a slow one. Those that follow it and did
// not need its result have often finished too, so the slow one may lie a few further back.
#pragma once

#include <optional>
#include <vector>

#include "analysis/explain/accesses.hpp"

namespace quern::analysis::explain {

/// An access whose View is known.
struct Touch {
  Access access;
  const model::ViewExtent* extent = nullptr;
  std::optional<std::uint64_t> offset;  ///< within it
};

struct Blame {
  std::uint64_t address = 0;  ///< of the instruction
  Cause cause = Cause::unseen;
  bool is_spinning = false;
  std::optional<Touch> touch;
  std::vector<Touch> touches;  ///< all that the loop around it was seen to make

  /// Of that loop: zero if it works on one number at a time. Nothing if it was not seen.
  std::optional<std::uint32_t> vector_bits;
};

struct SampleState {
  std::uint64_t address = 0;  ///< of the next instruction
  format::Registers registers{};
  std::vector<const model::ViewExtent*> extents;
  bool is_in_body = false;  ///< in a function that Kokkos calls for each index
};

Blame blame(ControlFlow& function, const SampleState& sample);

}  // namespace quern::analysis::explain
