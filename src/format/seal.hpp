// SPDX-License-Identifier: Apache-2.0
// The checksum that a process leaves in its profile when it exits, so that later damage shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "format/profile.hpp"

namespace quern::format {

/// Of the whole words among `bytes`. Never zero.
inline std::uint64_t checksum_of(const char* data, std::size_t bytes) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at + sizeof sum <= bytes; at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, data + at, sizeof word);
    // Each step is one-to-one, so a change within one word always changes the sum.
    sum = (sum ^ word) * 0x9E3779B97F4A7C15U;
    sum ^= sum >> 32U;
  }
  return sum == 0 ? 1 : sum;
}

/// The seal of a profile whose first `used_bytes` are at `file`.
inline std::uint64_t seal_of(const void* file, std::size_t used_bytes) {
  constexpr std::size_t skipped = offsetof(Header, used_bytes);
  return checksum_of(static_cast<const char*>(file) + skipped, used_bytes - skipped);
}

}  // namespace quern::format
