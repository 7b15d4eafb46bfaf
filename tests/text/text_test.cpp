// SPDX-License-Identifier: Apache-2.0
#include "text/text.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace quern {
namespace {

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

}  // namespace
}  // namespace quern
