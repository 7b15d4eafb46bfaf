// SPDX-License-Identifier: Apache-2.0
// Kokkos' profile sections: named stopwatches that may overlap, and that any thread may start or
// stop. Only creating and destroying one takes a lock.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "recorder/call_tree.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder {

class Sections {
 public:
  /// The id of a section that found no room. Using it does nothing.
  static constexpr std::uint32_t unrecorded = UINT32_MAX;

  explicit Sections(Profile& profile) : profile_(profile) {}

  std::uint32_t create(std::string_view text);
  void start(std::uint32_t id, Ticks now);
  void stop(std::uint32_t id, Ticks now, CallTree& tree);
  void destroy(std::uint32_t id);

 private:
  static constexpr std::size_t capacity = 16384;

  format::Section* find(std::uint32_t id);

  Profile& profile_;
  std::mutex mutex_;
  std::array<std::atomic<std::uint32_t>, capacity> offsets_{};  ///< by id; zero if none lives
  std::uint32_t next_id_ = 1;
  std::vector<std::pair<std::uint32_t, format::Section*>> spare_;
};

}  // namespace quern::recorder
