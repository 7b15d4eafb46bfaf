// SPDX-License-Identifier: Apache-2.0
// Estimates, with their intervals at 95%.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace quern::analysis {

struct Estimate {
  double value = 0;
  double margin = 0;  ///< on either side

  [[nodiscard]] double low() const { return value - margin; }
  [[nodiscard]] double high() const { return value + margin; }
};

/// The point of Student's t that leaves 2.5% above it. Good to 1% from three degrees of freedom.
double student_t(std::size_t degrees_of_freedom);

struct Ratio {
  double above = 0;
  double below = 0;
};

/// The sum of what is above over the sum of what is below, for independent pairs. Nothing for fewer
/// than five of them, or if the second sum is not positive.
std::optional<Estimate> estimate_ratio(const std::vector<Ratio>& pairs);

}  // namespace quern::analysis
