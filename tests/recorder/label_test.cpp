// SPDX-License-Identifier: Apache-2.0
// Every width of vectors must measure, hash and compare labels alike, and stay within their pages.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <string>

#include "recorder/label_vectors.hpp"

namespace quern::recorder {
namespace {

/// Two pages of rubbish, between two that cannot be read.
class GuardedPages {
 public:
  GuardedPages() {
    mprotect(all_ + page_, 2 * page_, PROT_READ | PROT_WRITE);
    std::fill_n(all_ + page_, 2 * page_, '#');
  }
  ~GuardedPages() { munmap(all_, 4 * page_); }
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;

  /// Calls `visit` with copies of the string: at each end, and across the middle.
  template <typename Visit>
  void place(const std::string& text, Visit visit) {
    const std::size_t bytes = text.size() + 1;
    for (const std::size_t at :
         {page_, page_ + 13, 2 * page_ - bytes / 2, 3 * page_ - bytes - 40, 3 * page_ - bytes}) {
      visit(static_cast<const char*>(std::memcpy(all_ + at, text.c_str(), bytes)));
      std::fill_n(all_ + at, bytes, '#');
    }
  }

 private:
  std::size_t page_ = static_cast<std::size_t>(getpagesize());
  char* all_ =
      static_cast<char*>(mmap(nullptr, 4 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

template <typename Check>
void for_labels_of_each_length(Check check) {
  std::mt19937 random(22);
  GuardedPages pages;
  for (std::string label; label.size() < 270; label += static_cast<char>(1 + random() % 255))
    pages.place(label, [&](const char* text) { check(label, text); });
}

template <typename Vectors>
void check_vectors() {
  if (!Vectors::are_present()) return;
  for_labels_of_each_length([](std::string label, const char* text) {
    const LabelScan scan = Vectors::scan(text);
    ASSERT_EQ(scan.length, label.size());
    ASSERT_EQ(scan.digest, digest_of_field(label)) << label.size();
    ASSERT_TRUE(Vectors::equal(text, label.c_str(), label.size() + 1));
    for (char& byte : label) {
      byte ^= 1;
      ASSERT_FALSE(Vectors::equal(text, label.data(), label.size())) << label.size();
      byte ^= 1;
    }
  });
}

TEST(Labels, EveryWidthOfVectorsAgrees) {
  check_vectors<PlainVectors>();
#if defined(QUERN_HAS_AVX)
  check_vectors<Avx2>();
  check_vectors<Avx512>();
#elif defined(__aarch64__)
  check_vectors<Sve>();
#endif
}

TEST(Labels, AShortOneHasTheSameDigestInOneChunk) {
  for_labels_of_each_length([](const std::string& label, const char* text) {
    LabelChunk chunk;
    const bool fits = label.size() < LabelChunk::size && stay_in_page(text, LabelChunk::size);
    ASSERT_EQ(chunk.try_load_string(text), fits);
    ASSERT_TRUE(!fits || digest_of_sum(chunk.sum()) == digest_of_field(label));
  });
}

}  // namespace
}  // namespace quern::recorder
