// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics.hpp"

#include <cmath>

namespace quern::analysis {

// Fisher's expansion around the normal distribution.
double student_t(std::size_t degrees_of_freedom) {
  const double step = 1 / static_cast<double>(degrees_of_freedom);
  return 1.959964 + step * (2.372271 + step * (2.822499 + step * (2.555850 + step * 1.589534)));
}

std::optional<Estimate> estimate_ratio(const std::vector<Ratio>& pairs) {
  Ratio sum;
  for (const Ratio& pair : pairs) sum = {sum.above + pair.above, sum.below + pair.below};
  if (pairs.size() < 5 || sum.below <= 0) return std::nullopt;
  const double ratio = sum.above / sum.below;
  double squares = 0;
  for (const Ratio& pair : pairs) squares += std::pow(pair.above - ratio * pair.below, 2);
  const auto count = static_cast<double>(pairs.size());
  return Estimate{
      ratio, student_t(pairs.size() - 1) * std::sqrt(squares * count / (count - 1)) / sum.below};
}

}  // namespace quern::analysis
