// SPDX-License-Identifier: Apache-2.0
// Estimates the memory that one call of a kernel touches, from where in its Views it was sampled.
//
// The samples come from many calls, which need not all touch the same part of a View. A call is
// known to sweep the sampled range if a thread is further along it the later in the call it is
// sampled.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/explain/blame.hpp"

namespace quern::analysis::explain {

class FootprintEstimator {
 public:
  void add(const model::Observation& observation, const std::vector<Touch>& touches);
  [[nodiscard]] Footprint finish() const;

 private:
  struct Point {
    double since_launch_s;
    double position;  ///< as a share of the View's size
  };

  /// Of all allocations with one label.
  struct Sweep {
    std::map<std::int32_t, std::vector<Point>> by_thread;
    std::vector<double> used;  ///< see Access
    bool is_written = false;
    bool is_only_gathered = true;

    [[nodiscard]] double range() const;
    [[nodiscard]] bool follows_time() const;
  };

  struct Presence {
    std::set<const Instruction*> instructions;  ///< that were seen to access it
    std::size_t samples = 0;
  };

  std::map<std::optional<std::string_view>, Sweep> sweeps_;
  std::map<const model::ViewExtent*, Presence> extents_;
  std::map<std::set<const Instruction*>, std::size_t> samples_;  ///< by what had a known View
};

/// For the whole process, or nothing if none was measured.
std::optional<double> bandwidth_for(const std::vector<model::Bandwidth>& measured, double bytes,
                                    double written, std::uint32_t threads);

}  // namespace quern::analysis::explain
