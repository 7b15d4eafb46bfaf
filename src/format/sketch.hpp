// SPDX-License-Identifier: Apache-2.0
// How durations are coded in a node's sketch. A coarse histogram counts every call, so that no
// slow call goes unseen. An ordered sample gives the fine detail and shows drift.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace quern::format {

/// A duration as a tiny float, rounded down. Order is kept, and short durations are their own
/// codes.
template <unsigned MantissaBits>
constexpr std::uint64_t to_minifloat(std::uint64_t ticks) {
  const auto leading_zeros = static_cast<unsigned>(__builtin_clzll(ticks | 1U << MantissaBits));
  const unsigned shift = (63U ^ leading_zeros) - MantissaBits;
  return (std::uint64_t{shift} << MantissaBits) + (ticks >> shift);
}

/// The least duration that has this code.
template <unsigned MantissaBits>
constexpr std::uint64_t from_minifloat(std::uint64_t code) {
  const std::uint64_t shift = std::max<std::uint64_t>(code >> MantissaBits, 1) - 1;
  return (code - (shift << MantissaBits)) << shift;
}

/// Four buckets to an octave. The last one also takes everything longer.
inline constexpr std::size_t bucket_count = 128;

constexpr std::uint64_t bucket_start(std::size_t bucket) { return from_minifloat<2>(bucket); }

/// Up to a few seconds: what the hot path can put in a bucket without a test. With a coarse
/// counter, calls of no ticks at all are ordinary.
constexpr bool is_ordinary(std::uint64_t ticks) { return ticks < bucket_start(bucket_count); }
constexpr std::size_t bucket_of_ordinary(std::uint64_t ticks) { return to_minifloat<2>(ticks); }

constexpr std::size_t bucket_of(std::uint64_t ticks) {
  return is_ordinary(ticks) ? bucket_of_ordinary(ticks) : bucket_count - 1;
}

/// A duration to one part in a thousand.
enum class PackedDuration : std::uint16_t {};
inline constexpr std::size_t sample_capacity = 256;

constexpr PackedDuration pack(std::uint64_t ticks) {
  return static_cast<PackedDuration>(to_minifloat<10>(ticks));
}
constexpr std::uint64_t unpack(PackedDuration duration) {
  return from_minifloat<10>(static_cast<std::uint16_t>(duration));
}

}  // namespace quern::format
