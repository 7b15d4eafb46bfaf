// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/stacks.hpp"

namespace quern::recorder::sampler {

using format::Frame;
using format::Ref;

std::uint32_t Stacks::root_of(const Sample& sample) {
  const bool is_partial = sample.is_partial != 0;
  const std::tuple key(sample.node.offset, sample.beside.offset, is_partial);
  if (const auto known = roots_.find(key); known != roots_.end()) return known->second;
  const format::StackRoot* root = profile_.append(
      format::StackRoot{{}, sample.node, sample.beside, is_partial, {}}, Priority::new_label);
  return root != nullptr ? roots_[key] = profile_.ref_to(*root).offset : 0;
}

Ref<format::Module> Stacks::block_of(const Module& module) {
  module_blocks_.resize(modules_.all().size() + 1);
  Ref<format::Module>& known = module_blocks_[module.number];
  if (known) return known;
  const format::Module blank{{}, profile_.intern(module.path), profile_.intern(module.build_id)};
  const format::Module* block =
      blank.path && blank.build_id ? profile_.append(blank, Priority::new_label) : nullptr;
  if (block != nullptr) known = profile_.ref_to(*block);
  return known;
}

Ref<Frame> Stacks::frame_of(std::uint32_t caller, Site site) {
  // Its library may have been loaded too lately for the handler to know.
  if (module_of(site) == 0) {
    const Modules::Reading reading(modules_);
    const Placement* place = reading.find(address_of(site));
    site = place != nullptr ? site_in(*place, address_of(site)) : Site{};
  }
  if (const auto known = frames_.find({caller, site}); known != frames_.end()) return known->second;

  const auto module =
      module_of(site) != 0 ? block_of(modules_.all()[module_of(site) - 1]) : Ref<format::Module>{};
  if (block_ == nullptr || used_frames_ == block_->frames.size()) {
    // Stacks must leave room for the program's own labels.
    block_ = profile_.append(format::Frames{}, Priority::stack);
    used_frames_ = 0;
  }
  if (block_ == nullptr) return {};
  Frame& frame = block_->frames[used_frames_++];
  store(frame.module.offset, module.offset);
  store(frame.address, address_of(site));
  store(frame.caller, caller);
  return frames_[{caller, site}] = profile_.ref_to(frame);
}

Ref<Frame> Stacks::add(const Sample& sample) {
  Ref<Frame> innermost{};
  std::uint32_t caller = root_of(sample);
  for (std::size_t depth = sample.depth; depth-- > 0 && caller != 0;) {
    caller = frame_of(caller, sample.sites[depth]).offset;
    if (caller != 0) innermost = {caller};
  }
  if (caller == 0) profile_.count(format::Anomaly::stack_cut);
  if (!innermost) return {};
  Frame& frame = profile_.at(innermost);
  store(frame.cpu_ns, frame.cpu_ns + sample.cpu_ns);
  store(frame.samples, frame.samples + 1);
  return innermost;
}

}  // namespace quern::recorder::sampler
