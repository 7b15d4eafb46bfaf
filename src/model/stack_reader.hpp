// SPDX-License-Identifier: Apache-2.0
// Reads a profile's call stacks: those of launches, and those of samples with what was observed.
// Frames and observations may refer to blocks after their own, so they wait for the end.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "model/blocks.hpp"
#include "model/process.hpp"

namespace quern::model {

class StackReader {
 public:
  StackReader(const ByOffset<std::string_view>& texts, const ByOffset<NodeIndex>& nodes,
              Process& process)
      : texts_(texts), nodes_(nodes), process_(process) {}

  void note_view(std::uint32_t offset, std::optional<std::string_view> label) {
    views_.add(offset, {label, 0, 0});
  }

  /// Each returns whether the block makes sense.
  bool read_module(std::uint32_t offset, std::string_view bytes);
  bool read_root(std::uint32_t offset, std::string_view bytes);
  bool read_frames(std::uint32_t offset, std::string_view bytes);
  bool read_launch(const format::Launch& block);
  bool read_extent(std::uint32_t offset, std::string_view bytes);
  bool read_observation(const format::Observation& block);

  /// Leaves out what refers to unknown blocks. In a live profile those may be too new.
  void finish(std::uint64_t ticks_per_second);

 private:
  void add_frames();

  const ByOffset<std::string_view>& texts_;
  const ByOffset<NodeIndex>& nodes_;
  Process& process_;
  ByOffset<std::uint32_t> modules_;
  ByOffset<ViewExtent> views_;
  ByOffset<std::uint32_t> extents_;
  std::vector<format::Observation> observations_;
  ByOffset<Stacks::Root> roots_;
  std::vector<std::pair<std::uint32_t, std::string_view>> frame_blocks_;
};

}  // namespace quern::model
