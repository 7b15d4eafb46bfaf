// SPDX-License-Identifier: Apache-2.0
// The blocks of progress points and of causal experiments.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/profile.hpp"

namespace quern::format {

/// The first three have the numbers that coz.h gives them. The others stand in for a point where
/// the program has none: the ends of a region's or a kernel's calls.
enum class PointKind : std::uint8_t { throughput = 1, begin, end, region, kernel };

constexpr std::string_view name_of(PointKind kind) {
  constexpr std::array<std::string_view, 6> names{"",    "throughput", "begin",
                                                  "end", "region",     "kernel"};
  return names[static_cast<std::size_t>(kind)];
}

/// One progress point, shared by all threads.
struct Progress {
  static constexpr Tag tag = Tag::progress;
  BlockHeader block;
  Ref<Text> label;
  PointKind kind;
  std::array<std::uint8_t, 3> unused;
  std::uint64_t visits;  ///< with the next field, this is the counter of coz.h
  std::uint64_t spare;
};

/// What an experiment speeds up. One with no target is a control.
enum class TargetKind : std::uint8_t { none, kernel, region, function, line };

inline constexpr std::array<std::string_view, 5> target_kind_names{"none", "kernel", "region",
                                                                   "function", "line"};

constexpr std::string_view name_of(TargetKind kind) {
  return target_kind_names[static_cast<std::size_t>(kind)];
}

/// What a process accumulates during an experiment. Virtual time is `elapsed_ns - saved_ns`.
struct Readings {
  std::uint64_t visits;
  std::uint64_t elapsed_ns;
  std::uint64_t saved_ns;
  std::uint64_t paused_ns;  ///< this and the next are summed over threads
  std::uint64_t in_target_ns;

  // Of the latency pair.
  std::uint64_t arrivals;
  std::uint64_t departures;
  std::uint64_t real_in_flight_ns;  ///< summed over what had arrived and not departed
  std::uint64_t virtual_in_flight_ns;
};

/// One finished experiment, as one process saw it.
struct Experiment {
  static constexpr Tag tag = Tag::experiment;
  BlockHeader block;
  std::uint64_t number;  ///< with `plan`, the same in all ranks
  std::uint32_t plan;
  Ref<Text> point;
  Ref<Text> latency;  ///< or nothing
  Ref<Text> target;   ///< or nothing
  PointKind point_kind;
  TargetKind target_kind;
  std::uint8_t percent;
  std::uint8_t is_in_step;     ///< see Plan
  std::uint8_t first_percent;  ///< of its plan
  std::array<std::uint8_t, 3> unused;
  Readings readings;
};

/// The time in one kernel or region of the plan, during the latest Experiment before this block.
/// Each of them has one, whichever was sped up.
struct TargetTime {
  static constexpr Tag tag = Tag::target_time;
  BlockHeader block;
  Ref<Text> target;
  TargetKind target_kind;
  std::array<std::uint8_t, 3> unused;
  std::uint64_t in_target_ns;  ///< summed over threads
};

/// In which steps a kernel or a region ends. What comes before the first step is left out.
struct Recurrence {
  static constexpr Tag tag = Tag::recurrence;
  BlockHeader block;
  Ref<Text> label;
  Ref<Text> point;  ///< that counts the steps
  PointKind kind;
  PointKind point_kind;
  std::array<std::uint8_t, 6> unused;
  std::uint64_t latest_step;
  std::uint64_t longest_gap;  ///< in steps: 1 if it is in each, 0 until it has been in two
};

static_assert(sizeof(Progress) == 32 && sizeof(Experiment) == 112 && sizeof(TargetTime) == 24 &&
                  sizeof(Recurrence) == 40,
              "stored runs depend on these layouts");

}  // namespace quern::format
