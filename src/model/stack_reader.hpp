// SPDX-License-Identifier: Apache-2.0
// Reads a profile's sampled stacks. A frame may refer to blocks after its own, so frames wait for
// the end.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "model/blocks.hpp"
#include "model/process.hpp"

namespace quern::model {

class StackReader {
 public:
  StackReader(const ByOffset<std::string_view>& texts, const ByOffset<NodeIndex>& nodes)
      : texts_(texts), nodes_(nodes) {}

  /// Each returns whether the block makes sense.
  bool read_module(std::uint32_t offset, std::string_view bytes);
  bool read_root(std::uint32_t offset, std::string_view bytes);
  bool read_frames(std::uint32_t offset, std::string_view bytes);

  /// Leaves out frames whose callers are unknown. In a live profile they may be too new.
  [[nodiscard]] Stacks finish() const;

 private:
  const ByOffset<std::string_view>& texts_;
  const ByOffset<NodeIndex>& nodes_;
  ByOffset<Module> modules_;
  ByOffset<Stacks::Root> roots_;
  std::vector<std::pair<std::uint32_t, std::string_view>> frame_blocks_;
};

}  // namespace quern::model
