// SPDX-License-Identifier: Apache-2.0
// A run that is cut off or damaged at any byte gives a partial report or a clear error.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "analysis/samples/samples.hpp"
#include "analysis/summarise.hpp"
#include "model/error.hpp"
#include "model/file.hpp"
#include "model/symbols.hpp"
#include "report/json.hpp"
#include "report/views.hpp"

namespace quern {
namespace {

namespace fs = std::filesystem;

// Unoptimised and sanitized, a summary takes fifty times as long.
#ifdef QUERN_SANITIZED
constexpr std::size_t stride = 53;
#else
constexpr std::size_t stride = 1;
#endif

class DamagedRun : public testing::Test {
 protected:
  explicit DamagedRun(const char* fixture = "format-1") {
    fs::copy(fs::path(QUERN_FIXTURES) / fixture, run_);
    profile_ = model::open_run(run_).profiles.at(0).path;
    whole_ = model::File{profile_}.read(SIZE_MAX);
    format::Header header{};
    whole_.copy(reinterpret_cast<char*>(&header), sizeof header);
    whole_.resize(header.used_bytes);
  }
  ~DamagedRun() override { fs::remove_all(run_); }

  /// Nothing if the run is refused, which must name the file.
  std::optional<analysis::Summary> summarise_with(const fs::path& file,
                                                  const std::string& contents) {
    fs::remove(file);
    std::ofstream(file, std::ios::binary) << contents;
    try {
      return analysis::summarise(model::open_run(run_));
    } catch (const model::Error& error) {
      EXPECT_NE(std::string(error.what()).find(file.string()), std::string::npos) << error.what();
      return std::nullopt;
    }
  }

  static void expect_drawable(const analysis::Summary& summary) {
    report::Printer page({}, false);
    report::draw_first_screen(page, summary, {}, true);
    for (const report::View& view : report::views) view.draw(page, summary, {});
    std::ostringstream json;
    report::write_json(json, summary);
    EXPECT_LT(page.text().size() + json.str().size(), 100'000U);
  }

  // A killed process leaves no checksum, so nothing but the reader's own checks stands in the way.
  void put_extreme_values(std::size_t rounds) {
    whole_.replace(offsetof(format::Header, seal), 8, 8, '\0');
    std::mt19937_64 random(2);
    std::size_t reports = 0;
    for (std::size_t round = 0; round < rounds; round += stride) {
      std::string damaged = whole_;
      for (int change = 0; change < 12; ++change) {
        const std::array<std::uint64_t, 5> values{0, 1, UINT64_MAX,
                                                  random() % whole_.size() / 128 * 128, random()};
        const std::size_t width = std::size_t{1} << random() % 4;
        const std::size_t at = random() % whole_.size() / 128 * 128 + random() % 96 / width * width;
        damaged.replace(at, width, reinterpret_cast<const char*>(&values[random() % values.size()]),
                        width);
      }
      if (const auto summary = summarise_with(profile_, damaged)) {
        expect_drawable(*summary);
        ++reports;
      }
    }
    EXPECT_GT(reports, rounds * 2 / 3 / stride);
  }

  fs::path run_ = fs::temp_directory_path() / ("quern-damage-" + std::to_string(getpid()));
  fs::path profile_;
  std::string whole_;
};

TEST_F(DamagedRun, CutAtAnyByteItKeepsMoreTheLaterTheCut) {
  std::size_t paths = 0;
  for (std::size_t size = 0; size < whole_.size(); size += stride) {
    const auto summary = summarise_with(profile_, whole_.substr(0, size));
    ASSERT_EQ(summary.has_value(), size == 0 || size >= sizeof(format::Header)) << size;
    if (!summary) continue;
    ASSERT_FALSE(summary->complete) << size;
    ASSERT_GE(summary->tree.size(), paths) << size;
    paths = summary->tree.size();
    if (size % format::block_alignment == 0) expect_drawable(*summary);
  }
  EXPECT_GT(paths, 10U);
}

TEST_F(DamagedRun, ChangedAtAnyByteItNeverPassesForWhole) {
  std::mt19937 random(1);
  for (std::size_t at = 0; at < whole_.size(); at += stride) {
    std::string damaged = whole_;
    damaged[at] = static_cast<char>(static_cast<unsigned char>(damaged[at]) ^ (1 + random() % 255));
    const auto summary = summarise_with(profile_, damaged);
    ASSERT_FALSE(summary && summary->complete) << at;
  }
}

TEST_F(DamagedRun, ExtremeValuesInAnUnsealedProfileStillGiveAReport) { put_extreme_values(1500); }

TEST_F(DamagedRun, AManifestCutOrChangedAtAnyByteLeavesTheKernels) {
  const fs::path file = run_ / "run.json";
  const std::string manifest = model::File{file}.read(SIZE_MAX);
  for (std::size_t at = 0; at < manifest.size(); at += stride) {
    for (const std::string& damaged :
         {manifest.substr(0, at), std::string(manifest).replace(at, 1, "\xFF"),
          std::string(manifest).replace(at, 1, "0")}) {
      const auto summary = summarise_with(file, damaged);
      if (!summary) continue;  // "format": 10
      EXPECT_EQ(summary->kernels.size(), 4U) << at;
    }
  }
}

TEST_F(DamagedRun, BlocksFromALaterReleaseAreSkipped) {
  format::Header header{};
  whole_.copy(reinterpret_cast<char*>(&header), sizeof header);
  header.seal = 0;
  header.used_bytes += 256;
  const format::BlockHeader novel{static_cast<format::Tag>(999), 256};
  whole_.replace(0, sizeof header, reinterpret_cast<const char*>(&header), sizeof header);
  whole_.append(reinterpret_cast<const char*>(&novel), sizeof novel).resize(header.used_bytes, '?');
  EXPECT_TRUE(summarise_with(profile_, whole_).value().complete);
}

class DamagedExperiments : public DamagedRun {
 protected:
  DamagedExperiments() : DamagedRun("format-1-sampled") {}
};

TEST_F(DamagedExperiments, ExtremeValuesStillGiveAReport) { put_extreme_values(600); }

TEST_F(DamagedExperiments, DamagedSymbolsLeaveTheSamples) {
  const fs::path file = run_ / "symbols.qsym";
  const std::string symbols = model::File{file}.read(SIZE_MAX);
  const std::uint64_t count = summarise_with(file, symbols).value().samples->count;
  for (std::size_t at = 0; at < symbols.size(); at += 7 * stride) {
    for (const std::string& damaged :
         {symbols.substr(0, at), std::string(symbols).replace(at, 1, "99")})
      ASSERT_EQ(summarise_with(file, damaged).value().samples->count, count) << at;
  }
}

TEST_F(DamagedExperiments, SymbolsThatWouldFillMemoryAreRefused) {
  std::string symbols =
      R"({"texts": [")" + std::string(1U << 20U, 'f') + R"("], "modules": {"m": [[1)";
  for (int frame = 0; frame < 50'000; ++frame) symbols += ",0,0,1";
  const fs::path file = run_ / "symbols.qsym";
  ASSERT_TRUE(summarise_with(file, symbols + "]]}}").value().samples);
  EXPECT_THROW(model::Symbols::read(model::File{file}), model::UnreadableFile);
}

}  // namespace
}  // namespace quern
