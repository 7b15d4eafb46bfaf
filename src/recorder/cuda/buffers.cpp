// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/buffers.hpp"

#include <algorithm>
#include <cstdlib>

namespace quern::recorder::cuda {
namespace {

constexpr std::size_t record_bytes = 256;
constexpr std::size_t least_bytes = 4 * record_bytes;
constexpr std::size_t most_small_bytes = 256 * record_bytes;
constexpr std::size_t most_bytes = 4096 * record_bytes;

}  // namespace

std::size_t Buffers::next_bytes() const {
  // Small buffers are dear. If more are out than any queue could fill, the work must be short.
  constexpr int most_for_a_queue = 512;
  if (lent_ > most_for_a_queue) return most_bytes;
  const format::Ticks longest = longest_recent_;
  if (longest == 0) return least_bytes;
  return std::max(std::min(time_in_a_buffer_ / longest, most_bytes / record_bytes) * record_bytes,
                  least_bytes);
}

std::uint8_t* Buffers::lend(std::size_t& bytes) {
  bytes = next_bytes();
  const bool is_large = bytes > most_small_bytes;
  std::uint8_t* buffer = nullptr;
  for (auto& spare : spare_large_) {
    if (is_large && buffer == nullptr) buffer = spare.exchange(nullptr);
  }
  if (buffer == nullptr)
    buffer = static_cast<std::uint8_t*>(std::malloc(is_large ? most_bytes : bytes));
  if (buffer != nullptr) ++lent_;
  return buffer;
}

void Buffers::take_back(std::uint8_t* buffer, std::size_t bytes, format::Ticks longest) {
  if (longest != 0) longest_recent_ = std::max(longest, longest_recent_ / 2);
  for (auto& spare : spare_large_) {
    if (bytes > most_small_bytes && buffer != nullptr) buffer = spare.exchange(buffer);
  }
  std::free(buffer);
  --lent_;
}

}  // namespace quern::recorder::cuda
