// SPDX-License-Identifier: Apache-2.0
// The blocks of call stacks and of the processor's counters. Stacks form a tree of frames,
// so their size follows the number of distinct stacks and not the length of the run.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/profile.hpp"

namespace quern::format {

/// An executable or a shared library.
struct Module {
  static constexpr Tag tag = Tag::module;
  BlockHeader block;
  Ref<Text> path;
  Ref<Text> build_id;  ///< its bytes; empty if it has none
};

/// Where a thread was when it was sampled: the root of some stacks.
struct StackRoot {
  static constexpr Tag tag = Tag::stack_root;
  BlockHeader block;
  Ref<Node> node;           ///< its innermost open call; nothing if it has sent no event
  Ref<Node> beside;         ///< if it was in no call, that of the thread which made it
  std::uint8_t is_partial;  ///< the outermost frames are missing
  std::array<std::uint8_t, 7> unused;
};

struct Frame {
  std::uint32_t caller;   ///< the offset of an earlier Frame or StackRoot; zero ends a block's list
  Ref<Module> module;     ///< nothing for code in no file
  std::uint64_t address;  ///< as the module's file has it, and within the instruction
  std::uint64_t samples;  ///< that ended here
  std::uint64_t cpu_ns;   ///< that those stand for
};

struct Frames {
  static constexpr Tag tag = Tag::frames;
  BlockHeader block;
  std::array<std::uint8_t, 24> unused;
  std::array<Frame, 63> frames;
};

inline constexpr std::size_t deepest_stack = 128;

/// A call stack from which a kernel's node was launched.
struct Launch {
  struct Caller {
    Ref<Module> module;     ///< nothing ends the list
    std::uint32_t address;  ///< as in a Frame
  };

  static constexpr Tag tag = Tag::launch;
  BlockHeader block;
  Ref<Node> node;
  std::uint32_t unused;
  std::uint64_t calls;  ///< this and the next are estimates from a sample of the node's calls
  Ticks total;
  std::array<Caller, 12> callers;  ///< innermost first
};

/// An event that perf_event_open can count. `config` is the kernel's number for it.
struct Countable {
  std::string_view name;
  bool is_hardware;
  std::uint32_t config;
  bool happens_in_kernel;
};

inline constexpr std::array<Countable, 8> countables{{
    {"cycles", true, 0, false},
    {"instructions", true, 1, false},
    {"cache_misses", true, 3, false},
    {"branch_misses", true, 5, false},
    {"cpu_ns", false, 1, false},
    {"page_faults", false, 2, false},
    {"context_switches", false, 3, true},
    {"migrations", false, 4, true},
}};

/// What was counted during the finished calls of a kernel's node, on all threads that ran them.
/// With the tag `spot_counts` it is of only a few calls, and only its ratios mean anything.
struct Counts {
  static constexpr Tag tag = Tag::counts;
  BlockHeader block;
  Ref<Node> node;
  std::uint32_t counted;  ///< a bit for each of `countables`
  std::array<std::uint64_t, countables.size()> values;
};

struct SpotCounts : Counts {
  static constexpr Tag tag = Tag::spot_counts;
};

static_assert(sizeof(Launch) == 128 && sizeof(Module) == 16 && sizeof(StackRoot) == 24 &&
                  sizeof(Frame) == 32 && sizeof(Frames) == 2048 && sizeof(Counts) == 80,
              "stored runs depend on these layouts");

}  // namespace quern::format
