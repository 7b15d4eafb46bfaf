// SPDX-License-Identifier: Apache-2.0
// Who waited for whom in a traced run, which code was the cause, and what set the run's length.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/waits/process_group.hpp"
#include "model/run.hpp"

namespace quern::analysis {

enum class WaitKind : std::uint8_t { late_sender, late_receiver, collective };

/// A path of one rank. It has its own names, since a summary of fewer ranks has other paths.
struct Site {
  std::int32_t rank = 0;
  std::optional<Kind> kind;  ///< nothing outside all regions
  std::string label;
  std::string name;
  std::vector<std::string> within;  ///< the names of its ancestors, outermost first
};

struct MessageCounts {
  std::uint64_t matched = 0;
  std::uint64_t unmatched = 0;     ///< sends and receives whose other end is not in the trace
  std::uint64_t out_of_order = 0;  ///< that still arrive before they were sent
};

/// Each list comes longest first.
struct Waits {
  struct Wait {
    Site site;
    WaitKind kind;
    Seconds time;
  };
  struct Cause {
    Site site;
    Seconds waiting;  ///< of all ranks, also of those that waited for one that waited
    Seconds delay;    ///< the most that one rank waited for it directly
  };
  struct Step {
    Site site;
    bool on_gpu;
    Seconds time;
  };
  /// A stretch of the critical path, in the moments of a Timeline.
  struct Leg {
    std::size_t process;
    bool on_gpu;
    model::Nanoseconds from;
    model::Nanoseconds until;
  };
  struct Clock {
    std::string host;
    Seconds shift;  ///< the greatest that one of its processes got, at its start
    double drift;
  };

  std::vector<Wait> waits;
  std::vector<Cause> causes;
  std::vector<Step> critical_path;
  Seconds critical_length{};
  std::vector<Leg> legs;  ///< in no order, and all of them only for a group of one
  std::vector<Clock> clocks;
  MessageCounts messages;
  std::uint64_t damaged_traces = 0;
};

/// All members of the group call this together, and the first gets the result. It does not depend
/// on their number. The summary is of the whole run, with Detail::nodes.
Waits analyse_waits(const model::Run& run, const Summary& summary, ProcessGroup& group);

void keep_sites(Waits& waits, const std::function<bool(const Site&)>& keep);

/// Keeps what happened on the ranks that the run includes, and in the region if there is one.
void keep_only(Waits& waits, const model::Run& run, const std::optional<std::string>& region);

void warn_about_waits(const Waits& waits, std::vector<Warning>& warnings);

}  // namespace quern::analysis
