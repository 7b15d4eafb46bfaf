// SPDX-License-Identifier: Apache-2.0
// A GPU's counters, as --explain reads them around single launches.
#pragma once

#include <array>
#include <cstdint>

#include "format/profile.hpp"

namespace quern::format {

/// The unit in which a GPU's caches fetch.
inline constexpr double sector_bytes = 32;

/// Stored runs depend on this order.
enum class GpuCounter : std::uint8_t {
  memory_read_bytes,
  memory_written_bytes,
  l2_sectors,
  l2_most_sectors,  ///< in one of its cycles
  l2_hz,
  processor_hz,
  warp_cycles,   ///< for which warps were resident
  busy_cycles,   ///< for which processors had a warp
  instructions,  ///< this and the next three are of whole warps
  double_instructions,
  memory_instructions,
  local_loads,
  loaded_sectors,  ///< of global memory, as the first cache was asked for them
  stored_sectors,
  atomic_cycles,       ///< of the busiest slice of L2
  double_operations,   ///< instructions of single threads
  float_instructions,  ///< of whole warps, and with the multiplications of integers
};

/// By GpuCounter. NaN stands for one that was not read.
using GpuCounts = std::array<double, 32>;

/// One set of counters, from one launch.
struct GpuReading {
  static constexpr Tag tag = Tag::gpu_reading;
  BlockHeader block;
  Ref<Node> node;  ///< of the kernel on the device
  std::uint32_t unused;
  Ticks duration;
  Ticks usual;  ///< the mean of other launches of that size
  Shape shape;
  GpuCounts counts;
};

static_assert(sizeof(GpuReading) == 320, "stored runs depend on this layout");

/// The label of the device call that holds a thread's waits for the counters. It is a child of the
/// root, and its time is in no other node.
inline constexpr const char* reading_counters = "(quern reading counters)";

}  // namespace quern::format
