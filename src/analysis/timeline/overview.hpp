// SPDX-License-Identifier: Apache-2.0
// A timeline of bounded size. Where a trace has too many calls, neighbours that together last no
// longer than the resolution become one block, so a long call is never lost among short ones.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "analysis/timeline/timeline.hpp"
#include "analysis/waits/waits.hpp"

namespace quern::analysis {

struct Overview {
  struct Subject {
    std::string name;
    std::string_view category;  ///< as of an Activity, or "critical"
  };

  struct Block {
    Nanoseconds begin;
    Nanoseconds end;
    std::uint32_t subject;  ///< of its longest call
    std::uint64_t calls;
    Nanoseconds busy;
    Nanoseconds longest;
  };
  using Row = std::vector<Block>;

  /// A thread, a stream, or a process's part of the critical path.
  struct Track {
    std::string name;
    std::vector<Row> rows;  ///< by depth
  };

  struct Group {
    std::string name;
    std::deque<Track> tracks;
  };

  std::vector<Subject> subjects;
  std::deque<Group> processes;
  Nanoseconds resolution{};  ///< zero if every block is one call
  std::uint64_t calls = 0;
  std::size_t processes_left_out = 0;
  std::size_t tracks_left_out = 0;
};

/// Of the ranks that the run includes; if they are many, of those most on the critical path, and
/// then the first. `whole` is the summary of all ranks, with Detail::nodes.
Overview overview_of(const model::Run& run, const Summary& whole,
                     const std::vector<Waits::Leg>& critical_path);

}  // namespace quern::analysis
