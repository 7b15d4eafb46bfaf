// SPDX-License-Identifier: Apache-2.0
// The buffers that CUPTI writes its records in, for any thread.
//
// CUPTI gives one back only when all the work in it has finished, and a host may queue a thousand
// kernels. So a buffer holds no more than a crash may lose, judged by the work that came before.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "format/profile.hpp"

namespace quern::recorder::cuda {

class Buffers {
 public:
  explicit Buffers(std::uint64_t ticks_per_second) : time_in_a_buffer_(ticks_per_second / 3) {}

  /// Null if there is no memory; CUPTI then counts what it drops.
  std::uint8_t* lend(std::size_t& bytes);

  /// `longest` is the duration of the longest work in it, or zero.
  void take_back(std::uint8_t* buffer, std::size_t bytes, format::Ticks longest);

  [[nodiscard]] bool are_all_back() const { return lent_ == 0; }

 private:
  [[nodiscard]] std::size_t next_bytes() const;

  format::Ticks time_in_a_buffer_;
  std::atomic<int> lent_{0};
  std::atomic<format::Ticks> longest_recent_{0};  ///< zero until work has been seen

  /// Fresh pages would fault in the middle of the program's launches.
  std::array<std::atomic<std::uint8_t*>, 16> spare_large_{};
};

}  // namespace quern::recorder::cuda
