// SPDX-License-Identifier: Apache-2.0
#include "model/stack_reader.hpp"

namespace quern::model {

bool StackReader::read_module(std::uint32_t offset, std::string_view bytes) {
  const auto block = copy_of<format::Module>(bytes);
  const auto path = texts_.find(block.path);
  const auto build_id = texts_.find(block.build_id);
  if (path && build_id) modules_.add(offset, {*path, *build_id});
  return path && build_id;
}

bool StackReader::read_root(std::uint32_t offset, std::string_view bytes) {
  const auto block = copy_of<format::StackRoot>(bytes);
  const Stacks::Root root{nodes_.find(block.node), nodes_.find(block.beside),
                          block.is_partial != 0};
  roots_.add(offset, root);
  return (root.node || !block.node) && (root.beside || !block.beside);
}

bool StackReader::read_frames(std::uint32_t offset, std::string_view bytes) {
  if (bytes.size() >= sizeof(format::Frames)) frame_blocks_.emplace_back(offset, bytes);
  return bytes.size() >= sizeof(format::Frames);
}

Stacks StackReader::finish() const {
  Stacks stacks;
  for (const auto& [block_offset, bytes] : frame_blocks_) {
    std::uint32_t offset = block_offset + offsetof(format::Frames, frames);
    for (const format::Frame& frame : copy_of<format::Frames>(bytes).frames) {
      const std::optional<FrameIndex> caller = stacks.find(frame.caller);
      const std::optional<Stacks::Root> root =
          caller ? stacks.at(*caller).root
                 : roots_.find(format::Ref<format::StackRoot>{frame.caller});
      const std::uint32_t depth = caller ? stacks.at(*caller).depth + 1 : 0;
      if (root && depth < format::deepest_stack) {
        stacks.frames.push_back({offset, caller, depth, *root, modules_.find(frame.module),
                                 frame.address, frame.samples,
                                 Seconds(static_cast<double>(frame.cpu_ns) / 1e9)});
      }
      offset += sizeof frame;
    }
  }
  return stacks;
}

}  // namespace quern::model
