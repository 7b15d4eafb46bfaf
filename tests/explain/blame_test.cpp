// SPDX-License-Identifier: Apache-2.0
// Which access a sample is blamed on, in loops whose every instruction is known.
#include "analysis/explain/blame.hpp"

#include <gtest/gtest.h>

#include <random>

#if defined(__x86_64__)

// The loops are data, and never run. Each has a label at the place of its sample.
#define LOOP(name, before, after)                                                             \
  asm(".pushsection .rodata; .intel_syntax noprefix;" #name "_begin: 1:" before ";" #name     \
      "_sample:" after "; jne 1b; ret;" #name "_end:; .att_syntax; .popsection");             \
  extern "C" const char name##_begin[], name##_sample[], name##_end[]; /* NOLINT(*-arrays) */ \
  const Loop name { name##_begin, name##_sample, name##_end }

namespace quern::analysis::explain {

struct Loop {
  const char* begin;
  const char* sample;
  const char* end;
};

// rdi points into the first View, and rsi into the second.
LOOP(sweep, "vmovupd ymm0, [rdi+rax*8]", "vaddpd ymm1, ymm1, ymm0; add rax, 4; cmp rax, rcx");
LOOP(column, "movsd xmm0, [rdi]; mulsd xmm0, [rsi+rax*8]", "add rdi, rdx; inc rax; cmp rax, rcx");
LOOP(indexed, "movsxd r8, dword ptr [rsi+rax*4]; addsd xmm0, [rdi+r8*8]", "inc rax; cmp rax, rcx");
LOOP(own_base, "mov r8, rdi; mov r8, [r8]", "add r9, r8; add rdi, rdx; cmp rdi, r10");
LOOP(at_target, "", "inc rax; add rdi, rdx; cmp rax, rcx; movsd xmm0, [rdi]");
LOOP(vector_indexed, "vmovdqu xmm1, [rsi+rax*4]; vgatherdpd ymm0, [rdi+xmm1*8], ymm2",
     "add rax, 4; cmp rax, rcx");
LOOP(locked, "lock add [rdi], r8", "inc rax; cmp rax, rcx");
LOOP(dividing, "movsd xmm0, [rdi+rax*8]; divsd xmm0, xmm1", "inc rax; cmp rax, rcx");
LOOP(after_divide, "divpd xmm0, xmm1; movapd xmm2, xmm0; inc rax; addsd xmm3, xmm2",
     "cmp rax, rcx");
LOOP(beside_divide, "divpd xmm0, xmm1; inc rax; mulsd xmm3, xmm2; addsd xmm3, xmm2",
     "cmp rax, rcx");

namespace {

constexpr std::uint64_t loaded_at = 0x1000;
constexpr std::uint64_t row_bytes = 8192;

class Blaming : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_decode()) GTEST_SKIP() << "the build found no Zydis";
    first.address = 0x10000000;
    second.address = 0x20000000;
    first.bytes = second.bytes = 1U << 24U;
  }

  Blame blame_at(const std::string& bytes, std::uint64_t offset) {
    flow_ = std::make_unique<ControlFlow>(decode({loaded_at, bytes}));
    SampleState sample{loaded_at + offset, {}, {&first, &second}, true};
    sample.registers = {
        100, 100000, row_bytes, 0, 0x7000000000, 0, second.address + 4096, first.address + 4096,
        77};
    return blame(*flow_, sample);
  }
  Blame blame_in(const Loop& loop) {
    return blame_at({loop.begin, loop.end}, static_cast<std::uint64_t>(loop.sample - loop.begin));
  }
  void expect_first_view(const Loop& loop, Cause cause, std::uint64_t stride_bytes = 0) {
    const Blame found = blame_in(loop);
    EXPECT_EQ(name_of(found.cause), name_of(cause));
    EXPECT_EQ(found.touch.value_or(Touch{}).extent, &first);
    EXPECT_EQ(found.touch.value_or(Touch{}).access.stride_bytes, stride_bytes);
  }

  model::ViewExtent first;
  model::ViewExtent second;

 private:
  std::unique_ptr<ControlFlow> flow_;
};

TEST_F(Blaming, ASweepIsContiguousAndHasItsVectorsWidth) {
  expect_first_view(sweep, Cause::contiguous);
  EXPECT_EQ(blame_in(sweep).vector_bits, 256U);
  EXPECT_EQ(blame_in(column).vector_bits, 0U);
}

TEST_F(Blaming, AStrideIsBlamedThoughAContiguousAccessFollowsIt) {
  expect_first_view(column, Cause::strided, row_bytes);
}

TEST_F(Blaming, AnIndexFromMemoryMakesAGather) {
  expect_first_view(indexed, Cause::gather);
  expect_first_view(vector_indexed, Cause::gather);
}

TEST_F(Blaming, ALoadMayOverwriteItsOwnBase) {
  expect_first_view(own_base, Cause::strided, row_bytes);
}

TEST_F(Blaming, ASampleAtAJumpsTargetLooksAtTheEndOfTheLoop) {
  expect_first_view(at_target, Cause::strided, row_bytes);
}

TEST_F(Blaming, AtomicsAndDividesComeBeforeAccesses) {
  expect_first_view(locked, Cause::atomics);
  EXPECT_EQ(blame_in(dividing).cause, Cause::divides);
}

TEST_F(Blaming, ArithmeticWaitsForADivideOnlyIfItNeedsTheQuotient) {
  EXPECT_EQ(blame_in(after_divide).cause, Cause::divides);
  EXPECT_EQ(blame_in(beside_divide).cause, Cause::arithmetic);
}

TEST_F(Blaming, AnyBytesAreBlamedOnTheirOwnCodeAndOnKnownViews) {
  std::mt19937 random(1);  // NOLINT(cert-*,bugprone-random-generator-seed)
  const std::array loops{sweep, column, indexed, own_base, vector_indexed, locked};
  for (int trial = 0; trial < 2000; ++trial) {
    const Loop& loop = loops[random() % loops.size()];
    std::string bytes(loop.begin, loop.end);
    for (int change = 0; change < 2; ++change)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const Blame found = blame_at(bytes, static_cast<std::uint64_t>(loop.sample - loop.begin));
    ASSERT_LT(found.address - loaded_at, bytes.size());
    for (const Touch& touch : found.touches)
      ASSERT_TRUE(touch.extent == &first || touch.extent == &second);
  }
}

}  // namespace
}  // namespace quern::analysis::explain

#endif
