// SPDX-License-Identifier: Apache-2.0
// Where in the source the samples fell: outside Kokkos, and in each kernel or call.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/samples/samples.hpp"

namespace quern::analysis {

/// The program's innermost frame, with all that it called in libraries.
struct HotSpot {
  Code code;
  std::uint64_t count = 0;
  Seconds cpu{};
  std::string_view callee;  ///< the library function that took most of that, if one did
};

/// Each list comes hottest first.
struct SampleSite {
  enum class Type : std::uint8_t {
    outside_kokkos,
    idle_workers,
    call,  ///< a kernel, a copy, a fence or an MPI call
  };

  Type type = Type::call;
  const Path* call = nullptr;  ///< one of its paths
  std::uint64_t count = 0;
  Seconds cpu{};
  Seconds calling_cpu{};  ///< of the threads that make Kokkos calls
  std::vector<HotSpot> lines;
  std::vector<HotSpot> functions;  ///< each has the place of its hottest line
};

/// Hottest first. The summary must have samples.
std::vector<SampleSite> find_hot_spots(const Summary& summary);

/// A line with all that it calls or inlines.
struct Branch {
  std::size_t depth;  ///< 0 in the kernel's body; a branch is a part of the last that is shallower
  HotSpot spot;
};

/// The lines of a kernel's body, hottest first, each followed by the major lines beneath it.
std::vector<Branch> outline_of(const Summary& summary, const SampleSite& kernel);

/// The innermost kernel, copy, fence or MPI call at or above a path, or null.
const Path* call_at(const Summary& summary, std::optional<PathIndex> path);

}  // namespace quern::analysis
