// SPDX-License-Identifier: Apache-2.0
// The loops of one function, each as the shortest way from an instruction back to itself.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/explain/instruction.hpp"

namespace quern::analysis::explain {

/// Instructions in the order in which they run.
using Route = std::vector<const Instruction*>;

class ControlFlow {
 public:
  explicit ControlFlow(std::vector<Instruction> instructions);

  /// Null unless an instruction begins there.
  [[nodiscard]] const Instruction* at(std::uint64_t address) const;

  /// Once around a loop that holds `start`, from there on. Level 0 is the innermost. It is empty if
  /// there are no more loops.
  Route around_loop(const Instruction& start, std::size_t level);

  /// From the function's entry through `middle`, and on to a return if one can be reached.
  Route through_function(const Instruction& middle);

 private:
  using Blocks = std::vector<std::size_t>;

  /// Instructions that run in a row.
  struct Block {
    std::size_t begin;
    std::size_t end;
    Blocks after;
    Blocks before;
  };

  struct Ways {
    std::vector<Blocks> loops;  ///< the shortest first
    Blocks through;
  };

  /// For each block, its neighbour on a shortest way to `origin`, and that way's length.
  struct Search {
    std::vector<std::optional<std::size_t>> nearer;
    std::vector<std::size_t> distance;

    [[nodiscard]] Blocks way_from(std::size_t block) const;
  };

  [[nodiscard]] std::size_t block_of(const Instruction& instruction) const;
  [[nodiscard]] Search search(std::size_t origin, Blocks Block::*edges) const;
  [[nodiscard]] std::vector<Blocks> find_loops(const Search& onward, const Search& back) const;
  const Ways& ways_of(std::size_t block);
  [[nodiscard]] Route route_of(const Blocks& blocks) const;

  std::vector<Instruction> instructions_;
  std::vector<Block> blocks_;
  std::map<std::size_t, Ways> ways_;
};

}  // namespace quern::analysis::explain
