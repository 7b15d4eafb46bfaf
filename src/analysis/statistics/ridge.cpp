// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quern::analysis {
namespace {

constexpr double free_level = 1e6;  // a constant covariate of this weight is as good as unpenalised
constexpr double least_variance = 1e-12;

// Gauss and Jordan's elimination, which needs no pivoting for a positive definite matrix. It
// returns the logarithm of the determinant.
double invert(std::vector<double>& matrix, std::size_t size) {
  double log_determinant = 0;
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    double* const chosen = &matrix[pivot * size];
    log_determinant += std::log(chosen[pivot]);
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
  return log_determinant;
}

}  // namespace

void Ridge::add_covariate(const std::vector<double>& values, double weight) {
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t column = 0; column < size_; ++column)
      products_[row * size_ + column] += weight * values[row] * values[column];
  }
}

Ridge::Prediction Ridge::predict(const std::vector<double>& series, double freedom,
                                 const std::vector<std::size_t>& steps) const {
  const std::size_t last = size_ - 1;
  std::vector<std::size_t> known;
  for (std::size_t index = 0; index < last; ++index) {
    if (!std::isnan(series[index])) known.push_back(index);
  }
  const std::size_t count = known.size();
  const auto covariance = [&](std::size_t a, std::size_t b) {
    double sum = freedom * products_[a * size_ + b] + free_level + (a == b ? 1 : 0);
    for (const std::size_t step : steps) sum += std::min(a, b) >= step ? free_level : 0;
    return sum;
  };
  std::vector<double> inverse;
  std::vector<double> values;   // from one of them, so that the level's slight penalty cannot show
  std::vector<double> to_last;  // covariances
  for (const std::size_t row : known) {
    for (const std::size_t column : known) inverse.push_back(covariance(row, column));
    values.push_back(series[row] - series[known.back()]);
    to_last.push_back(covariance(row, last));
  }
  const double log_determinant = invert(inverse, count);
  const auto row_times = [&](std::size_t row, const std::vector<double>& vector) {
    return std::inner_product(vector.begin(), vector.end(), &inverse[row * count], 0.0);
  };

  Prediction prediction;
  prediction.excess = series[last] - series[known.back()];
  prediction.degrees_of_freedom = count - 1 - steps.size();
  const auto degrees = static_cast<double>(prediction.degrees_of_freedom);
  double unexplained = covariance(last, last);
  double squares = least_variance;
  std::vector<double> weights;
  for (std::size_t row = 0; row < count; ++row) {
    weights.push_back(row_times(row, values));
    prediction.excess -= to_last[row] * weights[row];
    unexplained -= to_last[row] * row_times(row, to_last);
    squares += values[row] * weights[row];
  }
  squares = std::max(squares, least_variance);
  prediction.error = std::sqrt(squares / degrees * std::max(unexplained, 1.0));
  prediction.log_likelihood = -(degrees * std::log(squares) + log_determinant) / 2;

  // Student's t of one more term, which has this product with the values and this with itself.
  const auto score_of = [&](double sum, double information) {
    if (information < 1e3 / free_level) return 0.0;  // it is a term already
    const double rest = std::max(squares - sum * sum / information, least_variance);
    return sum / std::sqrt(information * rest / (degrees - 1));
  };
  prediction.steps.resize(last);
  double sum = 0;
  double information = 0;
  for (std::size_t row = count; row-- > 0;) {
    prediction.worst_before =
        std::max(prediction.worst_before, score_of(weights[row], inverse[row * count + row]));
    sum += weights[row];
    for (std::size_t column = row; column < count; ++column)
      information += (column == row ? 1 : 2) * inverse[row * count + column];
    prediction.steps[known[row]] = score_of(sum, information);
  }
  return prediction;
}

}  // namespace quern::analysis
