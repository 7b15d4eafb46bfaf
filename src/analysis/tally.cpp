// SPDX-License-Identifier: Apache-2.0
#include "analysis/tally.hpp"

#include <algorithm>

namespace quern::analysis {

void Tally::add(const model::Node& node, std::size_t process, std::uint32_t execution) {
  if (node.open_for) ++timing_.unfinished;
  if (node.calls == 0) return;
  timing_.min = latest_process_ ? std::min(timing_.min, node.min) : node.min;
  timing_.max = std::max(timing_.max, node.max);
  timing_.calls += node.calls;
  timing_.total += node.total;
  timing_.by_execution[execution].calls += node.calls;
  timing_.by_execution[execution].total += node.total;

  // Only a process's earliest node has a true first call: the others found everything warm.
  const bool is_first = latest_process_ != process;
  latest_process_ = process;
  if (is_first) timing_.first = std::max(timing_.first, node.first);
  (is_first ? first_calls_ : later_calls_).add(node.first);
  later_calls_.add_later_calls(node);

  if (node.total > longest_node_ &&
      (!node.sketch.histogram.empty() || node.sketch.samples.empty())) {
    longest_node_ = node.total;
    timing_.drift = drift_of(node);
  }
}

Timing Tally::finish() {
  Distribution& calls = later_calls_.empty() ? first_calls_ : later_calls_;
  if (!calls.empty()) {
    timing_.median = calls.quantile(0.5);
    timing_.p90 = calls.quantile(0.9);
    timing_.p99 = calls.quantile(0.99);
  }
  return timing_;
}

}  // namespace quern::analysis
