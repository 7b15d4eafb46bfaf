// SPDX-License-Identifier: Apache-2.0
#include "report/text.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "report/units.hpp"

namespace quern::report {
namespace {

using namespace std::chrono_literals;

TEST(Text, KeepsUtf8AndEscapesWhatIsNot) {
  EXPECT_EQ(as_utf8("é核\n\\"), "é核\n\\");
  EXPECT_EQ(as_utf8("\xC0\x80"), "\\xC0\\x80");                    // overlong
  EXPECT_EQ(as_utf8("\xED\xA0\x80"), "\\xED\\xA0\\x80");           // surrogate
  EXPECT_EQ(as_utf8("\xF4\x90\x80\x80"), "\\xF4\\x90\\x80\\x80");  // past U+10FFFF
  EXPECT_EQ(as_utf8("a\xE6\xA0"), "a\\xE6\\xA0");                  // cut short
}

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("\x1B[2J\n\x7F\xC2\x9B"), "\\x1B[2J\\x0A\\x7F\\xC2\\x9B");
}

TEST(Text, RandomLabelsStayDistinctAndFitWhereTheyArePut) {
  const std::vector<std::string> pieces{"\\", "x", "F", "5C", "\xFF", "\n", "核", "\xE6", "é", " "};
  std::mt19937 random(3);
  std::map<std::string, std::string> labels;
  for (int round = 0; round < 20'000; ++round) {
    std::string label;
    for (auto count = random() % 8; count > 0; --count) label += pieces[random() % pieces.size()];
    ASSERT_EQ(labels.emplace(printable(label), label).first->second, label);
    const std::size_t columns = 1 + random() % 20;
    ASSERT_LE(width_of(elided(label, columns)), columns) << printable(label);
  }
}

TEST(Text, WideCharactersTakeTwoColumns) { EXPECT_EQ(width_of("a核\n"), 1U + 2U + 4U); }

TEST(Text, ALongNameLosesItsMiddle) { EXPECT_EQ(elided("abcdefghijklmnop", 9), "abcde…nop"); }

TEST(Text, AShellWordIsQuotedOnlyIfItMustBe) {
  EXPECT_EQ(shell_quoted("./a-b=c"), "./a-b=c");
  EXPECT_EQ(shell_quoted("it's $HOME"), "'it'\\''s $HOME'");
  EXPECT_EQ(shell_quoted(""), "''");
}

TEST(Units, RoundingNeverGivesAFourthDigit) {
  EXPECT_EQ(time_text(999ns), "999 ns");
  EXPECT_EQ(time_text(999'600ns), "1.00 ms");
  EXPECT_EQ(time_text(9'996us), "10.0 ms");
  EXPECT_EQ(time_text(2h), "7200 s");
  EXPECT_EQ(size_text(1023), "1.00 KiB");
  EXPECT_EQ(size_text(std::uint64_t{212} << 20U), "212 MiB");
}

TEST(Units, BandwidthIsDecimal) { EXPECT_EQ(bandwidth_text(3'000'000'000, 2s), "1.50 GB/s"); }

TEST(Units, CountsAreGrouped) {
  EXPECT_EQ(count_text(1'234'567), "1,234,567");
  EXPECT_EQ(count_text(1, "process|processes"), "1 process");
  EXPECT_EQ(count_text(1000, "process|processes"), "1,000 processes");
}

}  // namespace
}  // namespace quern::report
