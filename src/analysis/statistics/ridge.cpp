// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics/ridge.hpp"

#include <algorithm>
#include <cmath>

namespace quern::analysis {
namespace {

constexpr double free_level = 1e4;  // a constant covariate of this weight is as good as unpenalised
constexpr double least_variance = 1e-12;

// Gauss and Jordan's elimination, which needs no pivoting for a positive definite matrix.
void invert(std::vector<double>& matrix, std::size_t size) {
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    double* const chosen = &matrix[pivot * size];
    const double scale = 1 / chosen[pivot];
    chosen[pivot] = 1;
    for (std::size_t column = 0; column < size; ++column) chosen[column] *= scale;
    for (std::size_t row = 0; row < size; ++row) {
      if (row == pivot) continue;
      double* const other = &matrix[row * size];
      const double factor = other[pivot];
      other[pivot] = 0;
      for (std::size_t column = 0; column < size; ++column)
        other[column] -= factor * chosen[column];
    }
  }
}

}  // namespace

void Ridge::add_covariate(const std::vector<double>& values, double weight) {
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t column = 0; column < size_; ++column)
      products_[row * size_ + column] += weight * values[row] * values[column];
  }
}

Ridge::Prediction Ridge::predict(const std::vector<double>& series) const {
  const std::size_t last = size_ - 1;
  std::vector<std::size_t> known;
  for (std::size_t index = 0; index < last; ++index) {
    if (!std::isnan(series[index])) known.push_back(index);
  }
  const std::size_t count = known.size();
  const auto covariance = [&](std::size_t a, std::size_t b) {
    return products_[a * size_ + b] + free_level + (a == b ? 1 : 0);
  };
  std::vector<double> inverse;
  for (const std::size_t row : known) {
    for (const std::size_t column : known) inverse.push_back(covariance(row, column));
  }
  invert(inverse, count);

  // Differences from one of the values keep the level's slight penalty from showing.
  const double origin = series[known.back()];
  Prediction prediction{series[last] - origin, 0, count - 1, 0, std::vector<double>(last)};
  double unexplained = covariance(last, last);
  std::vector<double> weights(count);
  std::vector<double> left_out(count);  // errors, scaled to the noise of one value
  double squares = 0;
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < count; ++column) {
      const double cell = inverse[row * count + column];
      weights[row] += cell * (series[known[column]] - origin);
      unexplained -= covariance(last, known[row]) * cell * covariance(known[column], last);
    }
    prediction.excess -= covariance(last, known[row]) * weights[row];
    left_out[row] = weights[row] / std::sqrt(inverse[row * count + row]);
    squares += left_out[row] * left_out[row];
  }
  const auto deviation_without = [&](double error) {
    return std::sqrt(
        std::max((squares - error * error) / static_cast<double>(count), least_variance));
  };
  prediction.error = deviation_without(0) * std::sqrt(std::max(unexplained, 1.0));

  double sum = 0;
  double information = 0;
  for (std::size_t row = count; row-- > 0;) {
    prediction.worst_before =
        std::max(prediction.worst_before, left_out[row] / deviation_without(left_out[row]));
    sum += weights[row];
    for (std::size_t column = row; column < count; ++column)
      information += (column == row ? 1 : 2) * inverse[row * count + column];
    if (row > 0)
      prediction.steps[known[row]] =
          sum / std::sqrt(information) / deviation_without(left_out[row]);
  }
  return prediction;
}

}  // namespace quern::analysis
