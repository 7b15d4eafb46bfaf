// SPDX-License-Identifier: Apache-2.0
#include "model/stack_reader.hpp"

namespace quern::model {

bool StackReader::read_module(std::uint32_t offset, std::string_view bytes) {
  const auto block = copy_of<format::Module>(bytes);
  const auto path = texts_.find(block.path);
  const auto build_id = texts_.find(block.build_id);
  if (!path || !build_id) return false;
  modules_.add(offset, static_cast<std::uint32_t>(process_.modules.size()));
  process_.modules.push_back({*path, *build_id});
  return true;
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

bool StackReader::read_launch(const format::Launch& block) {
  const auto node = nodes_.find(block.node);
  if (!node) return false;
  Launch launch{*node, block.calls, block.total, 0, {}};
  for (const format::Launch::Caller& caller : block.callers) {
    const auto module = modules_.find(caller.module);
    if (!module) break;
    launch.callers[launch.depth++] = {*module, caller.address};
  }
  process_.launches.push_back(launch);
  return launch.depth > 0;
}

bool StackReader::read_extent(std::uint32_t offset, std::string_view bytes) {
  const auto block = copy_of<format::Extent>(bytes);
  const auto view = views_.find(block.view);
  if (!view || block.bytes == 0) return false;
  extents_.add(offset, static_cast<std::uint32_t>(process_.extents.size()));
  process_.extents.push_back({view->label, block.address, block.bytes});
  return true;
}

bool StackReader::read_observation(const format::Observation& block) {
  if (observations_.size() == format::most_observations) return false;
  observations_.push_back(block);
  return true;
}

void StackReader::finish(std::uint64_t ticks_per_second) {
  add_frames();
  for (const format::Observation& block : observations_) {
    const auto kernel = nodes_.find(block.kernel);
    const auto frame = process_.stacks.find(block.frame.offset);
    if (!kernel || !frame || block.cpu_ns == 0) continue;
    Observation& observation = process_.observations.emplace_back(Observation{
        *kernel,
        *frame,
        block.thread,
        Nanoseconds(block.cpu_ns),
        Seconds(static_cast<double>(block.since_launch) / static_cast<double>(ticks_per_second)),
        block.is_in_system != 0,
        block.registers,
        {}});
    for (const format::Ref<format::Extent> ref : block.extents) {
      if (const auto extent = extents_.find(ref)) observation.extents.push_back(*extent);
    }
  }
}

void StackReader::add_frames() {
  Stacks& stacks = process_.stacks;
  for (const auto& [block_offset, bytes] : frame_blocks_) {
    std::uint32_t offset = block_offset + offsetof(format::Frames, frames);
    for (const format::Frame& frame : copy_of<format::Frames>(bytes).frames) {
      const std::optional<FrameIndex> caller = stacks.find(frame.caller);
      const std::optional<Stacks::Root> root =
          caller ? stacks.at(*caller).root
                 : roots_.find(format::Ref<format::StackRoot>{frame.caller});
      const std::uint32_t depth = caller ? stacks.at(*caller).depth + 1 : 0;
      if (root && depth < format::deepest_stack) {
        const auto module = modules_.find(frame.module);
        stacks.frames.push_back({offset, caller, depth, *root,
                                 module ? std::optional(process_.modules[*module]) : std::nullopt,
                                 frame.address, frame.samples,
                                 Seconds(static_cast<double>(frame.cpu_ns) / 1e9)});
      }
      offset += sizeof frame;
    }
  }
}

}  // namespace quern::model
