// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/tally.hpp"

#include <algorithm>

namespace quern::analysis {

void Tally::add(const model::Node& node, std::size_t process, std::uint32_t execution) {
  if (node.open_for) ++timing_.unfinished;
  if (node.calls == 0) return;
  timing_.min = latest_process_ ? std::min(timing_.min, node.min) : node.min;
  timing_.max = std::max(timing_.max, node.max);
  timing_.calls += node.calls;
  timing_.total += node.total;
  Share& share = timing_.by_execution[execution];
  share.calls += node.calls;
  share.total += node.total;
  share.min = std::min(share.min.value_or(node.min), node.min);

  // Only a process's earliest node has a true first call: the others found everything warm.
  const bool is_first = latest_process_ != process;
  latest_process_ = process;
  if (is_first) timing_.first = std::max(timing_.first, node.first);
  Distribution& later_calls = later_calls_[execution];
  (is_first ? first_calls_ : later_calls).add(node.first);
  later_calls.add_later_calls(node);

  // Samples with no histogram may have been thinned, and are then out of order and show no trend.
  const bool may_be_thinned = node.sketch.histogram.empty() && !node.sketch.samples.empty();
  if (node.total > longest_node_ && !may_be_thinned) {
    longest_node_ = node.total;
    timing_.drift = drift_of(node);
    timing_.early = start_of_steady_rise(node);
  }
}

Timing Tally::finish() {
  Distribution later_calls;
  for (auto& [execution, calls] : later_calls_) {
    if (!calls.empty()) timing_.by_execution[execution].median = calls.quantile(0.5);
    later_calls.add(calls);
  }
  Distribution& calls = later_calls.empty() ? first_calls_ : later_calls;
  if (!calls.empty()) {
    timing_.median = calls.quantile(0.5);
    timing_.p90 = calls.quantile(0.9);
    timing_.p99 = calls.quantile(0.99);
    timing_.histogram = calls.histogram();
  }
  return timing_;
}

}  // namespace quern::analysis
