// SPDX-License-Identifier: Apache-2.0
// Adds up the nodes that make one kernel, copy, fence or section, wherever they were called.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "analysis/statistics/distribution.hpp"
#include "analysis/summary.hpp"

namespace quern::analysis {

class Tally {
 public:
  /// Nodes come in the order of their profile, and `process` changes with the profile.
  void add(const model::Node& node, std::size_t process, std::uint32_t execution);

  /// For calls that the host did not see.
  void count(std::uint64_t calls, std::uint32_t execution) {
    timing_.calls += calls;
    timing_.by_execution[execution].calls += calls;
  }

  void charge(Seconds time) { timing_.charged += time; }

  [[nodiscard]] std::uint64_t begun_calls() const { return timing_.calls + timing_.unfinished; }

  Timing finish();

 private:
  Timing timing_;
  Distribution first_calls_;
  std::map<std::uint32_t, Distribution> later_calls_;  ///< by execution
  std::optional<std::size_t> latest_process_;
  Seconds longest_node_{};
};

}  // namespace quern::analysis
