// SPDX-License-Identifier: Apache-2.0
// How a program's time changes with the ranks and threads that it is given.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

/// Times are for one execution, and a part's is its mean over the ranks.
struct Scaling {
  struct Run {
    std::string path;
    std::uint64_t ranks = 1;
    std::uint64_t threads = 1;
    Seconds time{};  ///< of the slowest rank, without MPI's start and end
    double speedup = 1;
    double efficiency = 1;
    std::optional<Efficiency> pop;
    bool complete = true;

    [[nodiscard]] std::uint64_t workers() const { return ranks * threads; }
  };

  /// A kernel, an MPI call, or all the rest.
  struct Part {
    std::string kind;
    std::string label;
    std::string name;
    std::vector<Seconds> times;                       ///< by run
    std::vector<std::optional<double>> efficiencies;  ///< nothing where it did not run in both
    Seconds lost{};                                   ///< in the last run, over perfect scaling
    std::optional<std::size_t> stops_at;  ///< the first run that got less than half of its due gain
  };

  bool is_weak = false;
  std::vector<Run> runs;    ///< fewest workers first
  std::vector<Part> parts;  ///< greatest loss first
};

/// Throws model::Error unless the runs have events, and differ in size.
Scaling compare_scaling(std::vector<Summary> summaries, bool is_weak);

}  // namespace quern::analysis
