// SPDX-License-Identifier: Apache-2.0
// Labels, 32 bytes at a time. Most labels fit one such chunk, and are then measured, hashed and
// compared with no loop and no branch that depends on their text.
#pragma once

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace quern::recorder {

/// Part of a label, padded with zeros.
class LabelChunk {
 public:
  static constexpr std::size_t size = 32;

  /// All of the next 32 bytes.
  static LabelChunk load(const char* bytes) {
    LabelChunk chunk;
    std::memcpy(&chunk.low_, bytes, sizeof(Half));
    std::memcpy(&chunk.high_, bytes + sizeof(Half), sizeof(Half));
    return chunk;
  }

  static LabelChunk padded(std::string_view text) {
    std::array<char, size> bytes{};
    text.copy(bytes.data(), size);
    return load(bytes.data());
  }

  /// Takes a whole C string. Returns false if it is too long, or cannot be taken quickly.
  [[gnu::always_inline]] bool try_load_string(const char* text);

  /// Whether the 32 bytes at this address, which is a multiple of 16, are the chunk's.
  [[nodiscard, gnu::always_inline]] bool equals(const char* bytes) const;

  /// Folds in the next chunk of a long label. After that, only `digest` has a meaning.
  void absorb(const LabelChunk& next) {
    const Half folded = low_ ^ (high_ << 3U | high_ >> 61U);
    low_ = (high_ << 13U | high_ >> 51U) + next.low_;
    high_ = folded + (folded << 7U) + next.high_;
  }

  /// Differs between labels, but its bits are not well mixed.
  [[nodiscard, gnu::always_inline]] std::uint64_t digest() const;

 private:
  using Half [[gnu::vector_size(16)]] = std::uint64_t;

  Half low_{};
  Half high_{};
};

inline std::uint64_t digest_of(std::string_view label) {
  if (label.size() < LabelChunk::size) return LabelChunk::padded(label).digest();
  const char* last = label.data() + label.size() - LabelChunk::size;
  LabelChunk state = LabelChunk::load(last);
  for (const char* text = label.data(); text < last; text += LabelChunk::size) {
    state.absorb(LabelChunk::load(text));
  }
  return state.digest();
}

#if defined(__x86_64__) && !defined(QUERN_SANITIZED)

inline bool LabelChunk::try_load_string(const char* text) {
  // Like strlen, this reads past the terminator, but never into the next page.
  if (reinterpret_cast<std::uintptr_t>(text) % 4096 > 4096 - size) return false;
  const LabelChunk raw = load(text);
  const auto zeros_in = [](Half half) {
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(__m128i(half), __m128i{})));
  };
  const unsigned terminators = zeros_in(raw.low_) | zeros_in(raw.high_) << 16U;
  if (terminators == 0) return false;
  alignas(64) static constexpr std::array<std::int64_t, 8> ones_then_zeros{-1, -1, -1, -1};
  const auto length = static_cast<unsigned>(__builtin_ctz(terminators));
  const LabelChunk mask =
      load(reinterpret_cast<const char*>(ones_then_zeros.data()) + size - length);
  low_ = raw.low_ & mask.low_;
  high_ = raw.high_ & mask.high_;
  return true;
}

inline bool LabelChunk::equals(const char* bytes) const {
  const auto* other = reinterpret_cast<const __m128i*>(bytes);
  return _mm_movemask_epi8(_mm_cmpeq_epi8(__m128i(low_), other[0]) &
                           _mm_cmpeq_epi8(__m128i(high_), other[1])) == 0xFFFF;
}

inline std::uint64_t LabelChunk::digest() const {
  // Each pair of bytes is weighed by an odd number of its own.
  const __m128i sums = _mm_add_epi32(
      _mm_madd_epi16(__m128i(low_), __m128i{0x5BD1'6A09'3C6F'510F, 0x7137'4285'59F1'1F83}),
      _mm_madd_epi16(__m128i(high_), __m128i{0x428B'72BF'550D'2DE9, 0x4A75'766B'650B'27B7}));
  constexpr int swap_halves = 0x4E;
  return static_cast<std::uint64_t>(
      _mm_cvtsi128_si64(_mm_add_epi32(sums, _mm_shuffle_epi32(sums, swap_halves))));
}

#else

inline bool LabelChunk::try_load_string(const char* text) {
  const std::size_t length = strnlen(text, size);
  *this = padded({text, length});
  return length < size;
}

inline bool LabelChunk::equals(const char* bytes) const {
  const LabelChunk other = load(bytes);
  const Half difference = (low_ ^ other.low_) | (high_ ^ other.high_);
  return (difference[0] | difference[1]) == 0;
}

inline std::uint64_t LabelChunk::digest() const {
  std::uint64_t digest = 0;
  for (const std::uint64_t word : {low_[0], low_[1], high_[0], high_[1]}) {
    digest = (digest ^ word) * 0xD1B54A32D192ED03U;
    digest ^= digest >> 29U;
  }
  return digest;
}

#endif

}  // namespace quern::recorder
