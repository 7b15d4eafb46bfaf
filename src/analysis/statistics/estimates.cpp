// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quern::analysis {

namespace {

constexpr double right_angle = 1.5707963267948966;

// The chance that |t| is below sqrt(degrees) * tan(angle): Abramowitz and Stegun, 26.7.3
// and 26.7.4.
double chance_within(std::size_t degrees, double angle) {
  const bool is_odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (std::size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) / right_angle : std::sin(angle) * sum;
}

}  // namespace

double student_t(std::size_t degrees_of_freedom, double tail) {
  const std::size_t degrees = std::min<std::size_t>(degrees_of_freedom, 1000);  // as good as normal
  double low = 0;
  double high = right_angle;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (chance_within(degrees, middle) < 1 - 2 * tail ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(degrees)) * std::tan(low);
}

double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  if (place == std::floor(place)) return *below;
  return *below +
         (*std::min_element(below + 1, values.end()) - *below) * (place - std::floor(place));
}

double robust_deviation(std::vector<double> errors) {
  for (double& error : errors) error = std::abs(error);
  return 1.4826 * median(std::move(errors));
}

TrimmedMean::TrimmedMean(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t cut = values.size() / 5;
  const double least = values[cut];
  const double greatest = values[values.size() - 1 - cut];
  for (double& each : values) each = std::clamp(each, least, greatest);

  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  const double centre = sum / static_cast<double>(values.size());
  double squares = 0;
  for (const double each : values) squares += (each - centre) * (each - centre);
  degrees_of_freedom = values.size() - 2 * cut - 1;
  const auto kept = static_cast<double>(degrees_of_freedom + 1);
  value = (sum - static_cast<double>(cut) * (least + greatest)) / kept;
  variance = squares / (kept * (kept - 1));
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
