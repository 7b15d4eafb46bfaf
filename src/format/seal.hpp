// SPDX-License-Identifier: Apache-2.0
// The checksum that a process leaves in its profile when it exits, so that later damage shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "format/profile.hpp"

namespace quern::format {

/// The seal of a profile whose first `used_bytes` are at `file`. Never zero.
inline std::uint64_t seal_of(const void* file, std::size_t used_bytes) {
  std::uint64_t sum = 0;
  for (std::size_t at = offsetof(Header, used_bytes); at + sizeof sum <= used_bytes;
       at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(file) + at, sizeof word);
    // Each step is one-to-one, so a change within one word always changes the sum.
    sum = (sum ^ word) * 0x9E3779B97F4A7C15U;
    sum ^= sum >> 32U;
  }
  return sum == 0 ? 1 : sum;
}

}  // namespace quern::format
