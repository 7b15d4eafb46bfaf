// SPDX-License-Identifier: Apache-2.0
// What one figure of a kernel should be in a new result, by its own past and by the other kernels.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "analysis/statistics/ridge.hpp"

namespace quern::analysis {

/// The logarithms of one figure in each recent result, and last in the new one. A gap is NaN.
using Logs = std::vector<double>;

struct Forecast {
  /// The likeliest comes first. The others are of models that the past cannot rule out.
  std::vector<Ridge::Prediction> predictions;

  [[nodiscard]] const Ridge::Prediction& best() const { return predictions.front(); }

  /// For the excess, by all of those models. It reaches `least_errors` standard errors either way,
  /// or further if that leaves more than `tail`.
  [[nodiscard]] std::pair<double, double> interval(double tail, double least_errors = 0) const;
};

/// From the figure's own past alone.
Forecast plain_forecast(const Logs& logs);

/// What the kernels tell of the machine's state in each result, by one of their figures.
class MachineState {
 public:
  /// A kernel's logs are empty if it tells nothing. Otherwise they have `size` values, and no gap.
  MachineState(std::vector<Logs> kernels, std::size_t size);

  [[nodiscard]] bool is_known() const { return weight_ > 0; }

  /// For the `logs` of the kernel at that index, which is not used to predict itself.
  [[nodiscard]] Forecast forecast(const Logs& logs, std::size_t index) const;

 private:
  std::vector<Logs> covariates_;
  double weight_ = 0;
  Ridge ridge_;
};

}  // namespace quern::analysis
