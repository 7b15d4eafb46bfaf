// SPDX-License-Identifier: Apache-2.0
// The blocks of --explain. An observation is a sample that found a thread in a host kernel, kept
// with what it takes to work out later which View the thread was reading or writing.
#pragma once

#include <array>
#include <cstdint>

#include "format/samples.hpp"

namespace quern::format {

/// Where in memory an allocation of a View has been.
struct Extent {
  /// Kokkos gives the address of its header, and the size of the data that follow.
  static constexpr std::uint64_t most_header_bytes = 256;

  static constexpr Tag tag = Tag::extent;
  BlockHeader block;
  Ref<View> view;
  std::uint32_t unused;
  std::uint64_t address;
  std::uint64_t bytes;
};

/// Those of x86-64, in the order of their encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8...
using Registers = std::array<std::uint64_t, 16>;

/// Stands for what can be neither an address nor an index, and so may be the program's data.
inline constexpr std::uint64_t withheld_register = std::uint64_t{1} << 63U;

/// Observations are an even draw from all samples in kernels. Once there are this many, a new one
/// replaces an old one.
inline constexpr std::uint32_t most_observations = 8192;

struct Observation {
  static constexpr Tag tag = Tag::observation;
  BlockHeader block;
  Ref<Node> kernel;  ///< nothing while the block is being replaced
  Ref<Frame> frame;  ///< the innermost
  std::int32_t thread;
  std::uint32_t cpu_ns;  ///< that it stands for
  Ticks since_launch;
  std::uint8_t is_in_system;  ///< the time was the operating system's, where that can be told
  std::array<std::uint8_t, 7> unused;
  Registers registers;
  std::array<Ref<Extent>, 22> extents;  ///< those that the registers point into, alone or in pairs
};

static_assert(sizeof(Extent) == 32 && sizeof(Observation) == 256,
              "stored runs depend on these layouts");

}  // namespace quern::format
