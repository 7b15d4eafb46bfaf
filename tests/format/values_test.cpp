// SPDX-License-Identifier: Apache-2.0
#include "options/values.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "format/device.hpp"
#include "format/trace.hpp"

namespace quern::format {
namespace {

using namespace std::chrono_literals;
using namespace options;

TEST(DeviceId, NamesItsBackEndInEveryReleaseOfKokkos) {
  EXPECT_EQ(backend_of(detail_of(1)), Backend::serial);
  EXPECT_EQ(backend_of(detail_of(2U << 24U | 3U << 17U | 5U)), Backend::cuda);
  EXPECT_EQ(backend_of(detail_of(1U << 17U | 1U)), Backend::openmp);  // 3.6.0
}

TEST(Time, HasAUnitOrIsInSeconds) {
  EXPECT_EQ(parse_time("2"), 2s);
  EXPECT_EQ(parse_time("2.05s"), 2050ms);
  EXPECT_EQ(parse_time("0.5ms"), 500us);
  EXPECT_EQ(parse_time("1.5m"), 90s);
  EXPECT_EQ(parse_time("999999999.999999999h"), 1'000'000'000h - 4us);
  for (const char* bad : {"", "s", "-1", "1.", ".5", "1.2.3", "1e3", "5 s", "5S", "1234567890"})
    EXPECT_EQ(parse_time(bad), std::nullopt) << bad;
}

TEST(Range, MayLackEitherEnd) {
  EXPECT_EQ(parse_range("0.5..1.5", parse_time)->first, 500ms);
  EXPECT_EQ(parse_range("0.5..1.5", parse_time)->last, 1500ms);
  EXPECT_EQ(parse_range("..3", parse_number)->first, std::nullopt);
  EXPECT_EQ(parse_range("3..", parse_number)->last, std::nullopt);
  for (const char* bad : {"", "..", "3", "4..3", "1...3", "a..3", "1..b"})
    EXPECT_FALSE(parse_range(bad, parse_number)) << bad;
}

TEST(RegionWindow, SplitsAtTheLastColon) {
  const RegionWindow window = parse_region_window("Solver::step:7").value();
  EXPECT_EQ(window.name, "Solver::step");
  EXPECT_EQ(window.instances.first, 7U);
  EXPECT_EQ(window.instances.last, 7U);
  for (const char* bad : {"step", "Solver::step", "step:", "step:0", "step:0..3", "step:..0"})
    EXPECT_FALSE(parse_region_window(bad)) << bad;
}

TEST(Number, TakesTheFewestBytesAndComesBack) {
  for (unsigned bits = 0; bits <= 61; ++bits) {
    const std::uint64_t number = (std::uint64_t{1} << bits) - 1;
    const CodedNumber coded = encode_number(number);
    EXPECT_EQ(coded.bytes, (bits + 3 + 7) / 8) << bits;
    std::array<char, 8> bytes{};
    bytes.fill('\xFF');
    std::memcpy(bytes.data(), &coded.bits, coded.bytes);
    const char* at = bytes.data();
    EXPECT_EQ(decode_number(at), number);
    EXPECT_EQ(at - bytes.data(), coded.bytes);
  }
}

}  // namespace
}  // namespace quern::format
