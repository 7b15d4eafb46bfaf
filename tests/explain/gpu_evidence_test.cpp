// SPDX-License-Identifier: Apache-2.0
// Occupancy on an H100, and which readings of counters may be combined.
#include "analysis/explain/gpu_evidence.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace quern::analysis {
namespace {

using format::GpuCounter;

constexpr format::DeviceLimits h100{132,  32,         2048,    32,      65536, 233472,
                                    1024, 50U << 20U, 3.35e12, 33.5e12, 67e12};

format::Shape shape_of(std::uint32_t blocks, std::uint32_t threads, std::uint32_t registers = 32,
                       std::uint32_t shared_bytes = 0) {
  return {{blocks, 1, 1}, {1, threads, 1}, registers, shared_bytes};
}

model::GpuReading reading_of(std::uint32_t blocks, double duration_s,
                             std::initializer_list<std::pair<GpuCounter, double>> counts) {
  model::GpuReading reading{
      model::Seconds(duration_s), model::Seconds(1e-3), shape_of(blocks, 128), {}};
  reading.counts.fill(NAN);
  for (const auto& [counter, count] : counts)
    reading.counts[static_cast<std::size_t>(counter)] = count;
  return reading;
}

model::GpuReading traffic_of(double bytes, double duration_s = 1e-3, double busy_s = 1e-3) {
  return reading_of(1000, duration_s,
                    {{GpuCounter::memory_read_bytes, bytes},
                     {GpuCounter::memory_written_bytes, 0},
                     {GpuCounter::processor_hz, 2e9},
                     {GpuCounter::busy_cycles, 132 * 2e9 * busy_s}});
}

GpuEvidence evidence_from(const std::vector<model::GpuReading>& readings) {
  GpuEvidence evidence{h100};
  add_readings(readings, evidence);
  return evidence;
}

TEST(GpuOccupancy, TheScarcestResourceBoundsIt) {
  const auto expect = [](const format::Shape& shape, double warps, std::string_view bound) {
    EXPECT_DOUBLE_EQ(most_occupancy_of(shape, h100).share, warps / 64);
    EXPECT_EQ(name_of(most_occupancy_of(shape, h100).bound), bound);
  };
  expect(shape_of(1, 128), 64, "nothing");
  expect(shape_of(1, 128, 33), 48, "registers");
  expect(shape_of(1, 128, 255), 8, "registers");
  expect(shape_of(1, 64, 32, 45'000), 10, "shared memory");
  expect(shape_of(1, 8), 32, "block size");
}

TEST(GpuReadings, OnlyThoseOfLikeLaunchesAreCombined) {
  const auto operations_with = [](std::uint32_t blocks, double duration_s) {
    return evidence_from({traffic_of(1e9),
                          reading_of(blocks, duration_s, {{GpuCounter::double_operations, 5e6}})})
        .double_operations;
  };
  EXPECT_EQ(operations_with(1020, 1.1e-3), 5e6);
  EXPECT_FALSE(operations_with(2000, 1e-3));
  EXPECT_FALSE(operations_with(1000, 2e-3));
}

TEST(GpuReadings, TheLaunchThatTookItsUsualTimeIsChosen) {
  EXPECT_EQ(evidence_from({traffic_of(3e9, 3e-3), traffic_of(1e9)}).memory_bytes, 1e9);
}

TEST(GpuReadings, OneThatSawAnotherProcessIsLeftOut) {
  EXPECT_FALSE(evidence_from({traffic_of(4e9, 1e-3, 1.5e-3)}).memory_bytes);
}

}  // namespace
}  // namespace quern::analysis
