// SPDX-License-Identifier: Apache-2.0
// Estimates, with their intervals at 95% unless another level is given.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace quern::analysis {

struct Estimate {
  double value = 0;
  double margin = 0;  ///< on either side

  [[nodiscard]] double low() const { return value - margin; }
  [[nodiscard]] double high() const { return value + margin; }
};

/// The point of Student's t that leaves `tail` above it, for one or more degrees of freedom.
double student_t(std::size_t degrees_of_freedom, double tail = 0.025);

/// The value that `fraction` of the others do not exceed, interpolated. Zero if there are none.
double quantile(std::vector<double> values, double fraction);
inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

/// The standard deviation that normal errors would have with the same median size.
double robust_deviation(std::vector<double> errors);

/// The mean of a sample without its lowest and its highest fifth, after Yuen (1974).
struct TrimmedMean {
  explicit TrimmedMean(std::vector<double> values);  ///< two or more

  double value = 0;
  double variance = 0;  ///< of `value`
  std::size_t degrees_of_freedom = 0;
};

struct Ratio {
  double above = 0;
  double below = 0;
};

/// The sum of what is above over the sum of what is below, for independent pairs. Nothing for fewer
/// than five of them, or if the second sum is not positive.
std::optional<Estimate> estimate_ratio(const std::vector<Ratio>& pairs);

}  // namespace quern::analysis
