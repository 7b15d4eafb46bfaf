// SPDX-License-Identifier: Apache-2.0
// Labels, 32 bytes at a time. Most labels fit one such chunk, and are then measured, hashed and
// compared with no loop and no branch that depends on their text.
#pragma once

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace quern::recorder {

/// A label's digest is a weighted sum, in four lanes, of its pairs of bytes. Sums can be formed in
/// any order, so vectors of every width give the same one. After each block of 64 bytes, the sum so
/// far is multiplied by 129.
using LabelSum [[gnu::vector_size(16)]] = std::uint32_t;
inline constexpr std::size_t label_block_bytes = 64;
inline constexpr unsigned label_block_shift = 7;

/// Each pair of a block is weighed by an odd number of its own.
alignas(64) inline constexpr std::array<std::uint64_t, 8> label_weights{
    0x5BD1'6A09'3C6F'510F, 0x7137'4285'59F1'1F83, 0x428B'72BF'550D'2DE9, 0x4A75'766B'650B'27B7,
    0x6C63'2E1B'4D2D'5339, 0x3957'7F4B'243F'6A89, 0x1319'63A7'70D3'45F5, 0x5CB1'34E9'2FFD'7B5B};

/// Differs between labels, but its bits are not well mixed.
[[gnu::always_inline]] inline std::uint64_t digest_of_sum(LabelSum sum) {
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  return Words(sum + LabelSum{sum[2], sum[3], sum[0], sum[1]})[0];
}

/// Whether `bytes` from here on are all in one page, so that reading them is safe if one is.
[[gnu::always_inline]] inline bool stay_in_page(const char* text, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(text) % 4096 <= 4096 - bytes;
}

/// Part of a label, padded with zeros.
class LabelChunk {
 public:
  static constexpr std::size_t size = 32;

  /// All of the next 32 bytes.
  [[gnu::always_inline]] static LabelChunk load(const void* bytes) {
    LabelChunk chunk;
    std::memcpy(&chunk.low_, bytes, sizeof(Half));
    std::memcpy(&chunk.high_, static_cast<const char*>(bytes) + sizeof(Half), sizeof(Half));
    return chunk;
  }

  /// Ones in the first `length` bytes, of which there are at most 32.
  [[gnu::always_inline]] static const char* mask_of(std::size_t length) {
    alignas(64) static constexpr std::array<std::int64_t, 8> ones_then_zeros{-1, -1, -1, -1};
    return reinterpret_cast<const char*>(ones_then_zeros.data()) + size - length;
  }

  /// Takes a C string, or its first 32 bytes, and returns how many that were. The chunk must not
  /// cross a page: like strlen, this reads past the terminator.
  [[gnu::always_inline]] std::size_t load_string(const char* text) {
#ifdef QUERN_SANITIZED
    std::array<char, size> bytes{};
    *this = load(std::strncpy(bytes.data(), text, size));
#else
    *this = load(text);
#endif
    const std::size_t length = first_zero();
    const LabelChunk mask = load(mask_of(length));
    low_ &= mask.low_;
    high_ &= mask.high_;
    return length;
  }

  /// Takes a whole C string. Returns false if it is too long, or cannot be taken quickly.
  [[gnu::always_inline]] bool try_load_string(const char* text) {
    return stay_in_page(text, size) && load_string(text) < size;
  }

  /// Whether the 32 bytes at this address, which is a multiple of 16, are the chunk's.
  [[nodiscard, gnu::always_inline]] bool equals(const char* bytes) const;

  /// As the first chunk of its block, or as the second.
  [[nodiscard, gnu::always_inline]] LabelSum sum(std::size_t place = 0) const {
    const LabelChunk weights = load(label_weights.data() + 4 * place);
    return weigh(low_, weights.low_) + weigh(high_, weights.high_);
  }

 private:
  using Half [[gnu::vector_size(16)]] = std::uint64_t;

  /// 32 if there is none.
  [[nodiscard, gnu::always_inline]] std::size_t first_zero() const;
  [[gnu::always_inline]] static LabelSum weigh(Half pairs, Half weights);

  Half low_{};
  Half high_{};
};

#if defined(__x86_64__)

inline std::size_t LabelChunk::first_zero() const {
  const auto zeros_in = [](Half half) {
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(__m128i(half), __m128i{})));
  };
  const unsigned zeros = zeros_in(low_) | zeros_in(high_) << 16U;
  return zeros != 0 ? static_cast<unsigned>(__builtin_ctz(zeros)) % size : size;
}

inline bool LabelChunk::equals(const char* bytes) const {
  const auto* other = reinterpret_cast<const __m128i*>(bytes);
  return _mm_movemask_epi8(_mm_cmpeq_epi8(__m128i(low_), other[0]) &
                           _mm_cmpeq_epi8(__m128i(high_), other[1])) == 0xFFFF;
}

inline LabelSum LabelChunk::weigh(Half pairs, Half weights) {
  return LabelSum(_mm_madd_epi16(__m128i(pairs), __m128i(weights)));
}

#else

inline std::size_t LabelChunk::first_zero() const {
#if defined(__aarch64__)
  // Narrowing leaves four bits for each byte.
  const auto zeros_in = [](Half half) {
    const uint16x8_t zeros = vreinterpretq_u16_u8(vceqzq_u8(uint8x16_t(half)));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(zeros, 4)), 0);
  };
  const std::uint64_t low = zeros_in(low_);
  const std::uint64_t zeros = low != 0 ? low : zeros_in(high_);
  return zeros != 0
             ? static_cast<unsigned>(__builtin_ctzll(zeros)) / 4 + (low != 0 ? 0 : sizeof(Half))
             : size;
#else
  return strnlen(reinterpret_cast<const char*>(this), size);
#endif
}

inline bool LabelChunk::equals(const char* bytes) const {
  const LabelChunk other = load(bytes);
  const Half difference = (low_ ^ other.low_) | (high_ ^ other.high_);
  return (difference[0] | difference[1]) == 0;
}

inline LabelSum LabelChunk::weigh(Half pairs, Half weights) {
  return (LabelSum(pairs) & 0xFFFF) * (LabelSum(weights) & 0xFFFF) +
         (LabelSum(pairs) >> 16) * (LabelSum(weights) >> 16);
}

#endif

}  // namespace quern::recorder
