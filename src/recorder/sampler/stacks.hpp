// SPDX-License-Identifier: Apache-2.0
// Adds samples to the profile's tree of frames.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "recorder/profile.hpp"
#include "recorder/sampler/ring.hpp"

namespace quern::recorder::sampler {

class Stacks {
 public:
  Stacks(Profile& profile, const Modules& modules) : profile_(profile), modules_(modules) {}

  /// Returns the frame that it counted the sample in. With no room for the whole stack, that is one
  /// of its callers, or nothing.
  format::Ref<format::Frame> add(const Sample& sample);

 private:
  using Key = std::pair<std::uint32_t, Site>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return key.first * 0x9E3779B97F4A7C15U + static_cast<std::uint64_t>(key.second);
    }
  };

  std::uint32_t root_of(const Sample& sample);
  format::Ref<format::Frame> frame_of(std::uint32_t caller, Site site);
  format::Ref<format::Module> block_of(const Module& module);

  Profile& profile_;
  const Modules& modules_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, std::uint32_t> roots_;
  std::unordered_map<Key, format::Ref<format::Frame>, Hash> frames_;
  std::vector<format::Ref<format::Module>> module_blocks_;  ///< by number
  format::Frames* block_ = nullptr;
  std::size_t used_frames_ = 0;
};

}  // namespace quern::recorder::sampler
