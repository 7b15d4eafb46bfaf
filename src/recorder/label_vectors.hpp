// SPDX-License-Identifier: Apache-2.0
// Measures, hashes and compares labels of any length, once for each width of vectors.
//
// `scan` takes a C string. `equal` takes one whose length is known, and a text in the profile. None
// reads from a page that the string does not reach. Call `leave` before the program goes on.
#pragma once

#if defined(__x86_64__) && !defined(QUERN_SANITIZED)
#define QUERN_HAS_AVX
#include <immintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#include <sys/prctl.h>
#endif

#include <cstring>
#include <string_view>

#include "recorder/label_chunk.hpp"

namespace quern::recorder {

struct LabelScan {
  std::size_t length;
  std::uint64_t digest;
};

/// Of a text that has no NUL. It defines what every `scan` must give.
[[gnu::noinline]] inline std::uint64_t digest_of_field(std::string_view field) {
  const auto add = [](LabelSum sum, const char* block) {
    return sum + (sum << label_block_shift) + LabelChunk::load(block).sum(0) +
           LabelChunk::load(block + LabelChunk::size).sum(1);
  };
  LabelSum sum{};
  for (; field.size() >= label_block_bytes; field.remove_prefix(label_block_bytes))
    sum = add(sum, field.data());
  std::array<char, label_block_bytes> last{};
  field.copy(last.data(), last.size());
  return digest_of_sum(add(sum, last.data()));
}

/// With the vectors that every processor of its kind has. The C library chooses its own.
struct PlainVectors {
  static bool are_present() { return true; }
  static void leave() {}

  static LabelScan scan(const char* text) {
    LabelSum sum{};
    for (std::size_t length = 0; stay_in_page(text + length, LabelChunk::size);) {
      LabelChunk chunk;
      const std::size_t place = length / LabelChunk::size % 2;
      const std::size_t taken = chunk.load_string(text + length);
      if (place == 0) sum += sum << label_block_shift;
      sum += chunk.sum(place);
      length += taken;
      if (taken < LabelChunk::size) return {length, digest_of_sum(sum)};
    }
    return across_pages(text);
  }

  static bool equal(const char* text, const char* stored, std::size_t length) {
    return std::memcmp(text, stored, length) == 0;
  }

  [[gnu::noinline]] static LabelScan across_pages(const char* text) {
    const std::string_view field = text;
    return {field.size(), digest_of_field(field)};
  }
};

#if defined(QUERN_HAS_AVX)

#define QUERN_AVX2 gnu::target("avx2,bmi,bmi2")
#define QUERN_AVX512 gnu::target("avx512f,avx512bw,avx512vl,bmi,bmi2")

struct Avx2 {
  static bool are_present() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  }

  /// While the registers' upper halves are in use, the program's SSE code can take three times as
  /// long. GCC clears them by itself only from -O2 on.
  [[QUERN_AVX2]] static void leave() { _mm256_zeroupper(); }

  [[QUERN_AVX2]] static LabelScan scan(const char* text) {
    __m256i sum{};
    for (std::size_t length = 0; stay_in_page(text + length, sizeof sum); length += sizeof sum) {
      const std::size_t place = length / sizeof sum % 2;
      const __m256i weights = load(label_weights.data() + 4 * place);
      const __m256i bytes = load(text + length);
      const auto zeros =
          static_cast<unsigned>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, __m256i{})));
      if (place == 0) sum = _mm256_add_epi32(sum, _mm256_slli_epi32(sum, label_block_shift));
      if (zeros != 0) {
        const unsigned taken = _tzcnt_u32(zeros);
        return {length + taken,
                digest_of(_mm256_add_epi32(
                    sum, _mm256_madd_epi16(bytes & load(LabelChunk::mask_of(taken)), weights)))};
      }
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(bytes, weights));
    }
    return PlainVectors::across_pages(text);
  }

  [[QUERN_AVX2]] static bool equal(const char* text, const char* stored, std::size_t length) {
    if (length < sizeof(__m256i)) return PlainVectors::equal(text, stored, length);
    const std::size_t last = length - sizeof(__m256i);
    __m256i difference = load(text + last) ^ load(stored + last);
    for (std::size_t at = 0; at < last; at += sizeof difference)
      difference |= load(text + at) ^ load(stored + at);
    return _mm256_testz_si256(difference, difference) != 0;
  }

  [[QUERN_AVX2]] static std::uint64_t digest_of(__m256i sum) {
    return digest_of_sum(LabelSum(_mm256_castsi256_si128(sum)) +
                         LabelSum(_mm256_extracti128_si256(sum, 1)));
  }

 private:
  [[QUERN_AVX2]] static __m256i load(const void* bytes) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
  }
};

struct Avx512 {
  /// Processors from before VBMI2 slow their clock for these vectors, and the program would pay.
  static bool are_present() {
    return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl");
  }

  [[QUERN_AVX512]] static void leave() { Avx2::leave(); }

  [[QUERN_AVX512]] static LabelScan scan(const char* text) {
    using Sum [[gnu::vector_size(64)]] = std::uint32_t;
    const __m512i weights = _mm512_load_si512(label_weights.data());
    Sum sum{};
    for (std::size_t length = 0; stay_in_page(text + length, sizeof sum); length += sizeof sum) {
      const __m512i bytes = _mm512_loadu_si512(text + length);
      if (const std::uint64_t zeros = _mm512_testn_epi8_mask(bytes, bytes); zeros != 0) {
        const auto all =
            __m512i(sum + Sum(_mm512_madd_epi16(_mm512_maskz_mov_epi8(_blsmsk_u64(zeros), bytes),
                                                weights)));
        return {length + _tzcnt_u64(zeros),
                Avx2::digest_of(_mm256_add_epi32(_mm512_maskz_extracti64x4_epi64(0xF, all, 0),
                                                 _mm512_maskz_extracti64x4_epi64(0xF, all, 1)))};
      }
      sum += Sum(_mm512_madd_epi16(bytes, weights));
      sum += sum << label_block_shift;
    }
    return PlainVectors::across_pages(text);
  }

  [[QUERN_AVX512]] static bool equal(const char* text, const char* stored, std::size_t length) {
    const std::size_t last = length / sizeof(__m512i) * sizeof(__m512i);
    const __mmask64 rest = _bzhi_u64(~std::uint64_t{0}, static_cast<unsigned>(length - last));
    __m512i difference =
        _mm512_maskz_loadu_epi8(rest, text + last) ^ _mm512_maskz_loadu_epi8(rest, stored + last);
    for (std::size_t at = 0; at < last; at += sizeof difference)
      difference |= _mm512_loadu_si512(text + at) ^ _mm512_loadu_si512(stored + at);
    return _mm512_test_epi64_mask(difference, difference) == 0;
  }
};

#elif defined(__aarch64__)

/// The digest needs vectors of a fixed width, so only the comparison is wider.
struct Sve : PlainVectors {
  static bool are_present() {
    constexpr unsigned long has_sve = 1UL << 22U;
    if ((getauxval(AT_HWCAP) & has_sve) == 0) return false;
    // Linux saves more at each switch of a thread that has used SVE, so it must gain something.
    constexpr int get_vector_length = 51;
    return (prctl(get_vector_length, 0, 0, 0, 0) & 0xFFFF) > 16;
  }

  // In assembly, since not every compiler can use SVE in one function only.
  static bool equal(const char* text, const char* stored, std::size_t length) {
    std::size_t at = 0;
    asm(".arch_extension sve\n"
        "1: whilelo p0.b, %[at], %[length]\n"
        "   b.eq 2f\n"
        "   ld1b z0.b, p0/z, [%[text], %[at]]\n"
        "   ld1b z1.b, p0/z, [%[stored], %[at]]\n"
        "   cmpne p1.b, p0/z, z0.b, z1.b\n"
        "   b.ne 2f\n"
        "   incb %[at]\n"
        "   b 1b\n"
        "2:"
        : [at] "+&r"(at)
        : [text] "r"(text), [stored] "r"(stored), [length] "r"(length)
        : "cc", "memory", "v0", "v1", "p0", "p1");
    return at >= length;
  }
};

#endif

}  // namespace quern::recorder
