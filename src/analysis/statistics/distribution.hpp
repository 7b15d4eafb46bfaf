// SPDX-License-Identifier: Apache-2.0
// The durations of many calls, merged from sketches in bounded memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

class Distribution {
 public:
  void add(model::Seconds duration, double calls = 1);
  void add(const Distribution& other);

  /// Adds a node's calls after the first.
  void add_later_calls(const model::Node& node);

  [[nodiscard]] bool empty() const { return points_.empty(); }

  /// The duration that `fraction` of the calls do not exceed. Not for an empty distribution.
  [[nodiscard]] model::Seconds quantile(double fraction);

  /// Not for an empty distribution either.
  [[nodiscard]] Histogram histogram();

 private:
  struct Point {
    model::Seconds duration;
    double calls;
  };

  void compact();

  std::vector<Point> points_;
  std::size_t compact_size_ = 0;
};

/// The median of the last quarter of a node's calls over that of the first, given enough of them.
std::optional<double> drift_of(const model::Node& node);

/// The median of a node's earliest calls, if each quarter of its calls was slower than the last.
std::optional<model::Seconds> start_of_steady_rise(const model::Node& node);

}  // namespace quern::analysis
