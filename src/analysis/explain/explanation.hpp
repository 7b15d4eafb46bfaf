// SPDX-License-Identifier: Apache-2.0
// Why a kernel takes as long as it does: what was measured, and the verdict on that.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/explain/gpu_evidence.hpp"
#include "analysis/summary.hpp"

namespace quern::analysis {

enum class Pattern : std::uint8_t { contiguous, strided, gather, unknown };

constexpr std::string_view name_of(Pattern pattern) {
  constexpr std::array names{"contiguous", "strided", "gather", "unknown"};
  return names[static_cast<std::size_t>(pattern)];
}

/// What a thread that works for a kernel is doing. The first four are accesses, as in Pattern.
enum class Cause : std::uint8_t {
  contiguous,
  strided,
  gather,
  other_access,
  atomics,
  divides,
  library_math,
  arithmetic,  ///< and whatever else the processor does without memory
  system,      ///< in the operating system, as for a page that is touched for the first time
  unseen,      ///< in code that could not be decoded
};
inline constexpr std::size_t cause_count = 10;

constexpr Cause cause_of(Pattern pattern) { return static_cast<Cause>(pattern); }

constexpr std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, cause_count> names{
      "contiguous access", "strided access",      "gathers",    "other access",     "atomics",
      "divides",           "library mathematics", "arithmetic", "operating system", "unseen code"};
  return names[static_cast<std::size_t>(cause)];
}

enum class KernelLimit : std::uint8_t {
  bandwidth,
  stride,
  gather,
  atomics,
  divides,
  library_math,
  scalar,
  compute,
  imbalance,
  parallelism,
  launch,
  occupancy,
  spills,
  migration,
  unknown,
};

constexpr std::string_view name_of(KernelLimit limit) {
  constexpr std::array names{"bandwidth",    "stride",    "gather",  "atomics",   "divides",
                             "library-math", "scalar",    "compute", "imbalance", "parallelism",
                             "launch",       "occupancy", "spills",  "migration", "unknown"};
  return names[static_cast<std::size_t>(limit)];
}

/// Shares here are of the time for which the kernel's threads work, and not wait for each other.
struct ViewUse {
  std::string_view label;
  double share = 0;
  Pattern pattern = Pattern::unknown;  ///< this and the next four are of its costliest accesses
  std::uint64_t stride_bytes = 0;      ///< zero if it is not known
  Cause cause = Cause::other_access;
  bool is_written = false;
  Code place;
};

struct SourceLine {
  Code code;
  std::optional<std::string_view> text;
  double share = 0;  ///< zero for a line that only surrounds a hot one
  Cause cause = Cause::arithmetic;
  std::optional<std::string_view> view;
};

/// The memory of Views that one call touches.
struct Footprint {
  double bytes = 0;       ///< of those that each call was seen to sweep
  double most_bytes = 0;  ///< with those of which it may touch only a part
  double written = 0;     ///< as a share of `bytes`
};

/// Of the process in which the kernel took longest.
struct KernelEvidence {
  std::optional<std::int32_t> rank;
  std::size_t samples = 0;  ///< of threads at work
  Seconds call{};           ///< a usual one

  std::uint32_t threads = 1;
  std::uint32_t threads_without_work = 0;
  double waiting = 0;  ///< as a share of all threads' time
  bool is_on_serial_backend = false;

  std::array<double, cause_count> shares{};
  std::array<Code, cause_count> places{};  ///< the costliest of each cause
  std::string_view math_function;
  std::optional<double> vectorised;  ///< the share of the time in loops that are
  std::uint32_t vector_bits = 0;

  Footprint footprint;
  std::optional<double> bandwidth;       ///< in bytes a second, for that working set
  std::optional<double> cold_bandwidth;  ///< for all the process's Views

  std::optional<double> instructions_per_cycle;
  std::optional<double> misses_per_thousand;  ///< instructions, in the last cache

  std::vector<ViewUse> views;     ///< the costliest first
  std::vector<SourceLine> lines;  ///< by file and line

  [[nodiscard]] double share(Cause cause) const { return shares[static_cast<std::size_t>(cause)]; }
  [[nodiscard]] const Code& place(Cause cause) const {
    return places[static_cast<std::size_t>(cause)];
  }
  [[nodiscard]] double bytes_per_s() const {
    return call > Seconds{} ? footprint.bytes / call.count() : 0;
  }
};

struct KernelVerdict {
  KernelLimit limit = KernelLimit::unknown;
  std::string reason;  ///< this and the next are whole sentences
  std::string change;
  std::optional<double> most_gain;  ///< as a share of the kernel's time
};

struct Explanation {
  KernelEvidence evidence;  ///< blank for a kernel on a GPU
  KernelVerdict verdict;
  std::optional<GpuEvidence> gpu{};
};

KernelVerdict judge(const KernelEvidence& evidence);
KernelVerdict judge(const GpuEvidence& evidence);

}  // namespace quern::analysis
