// SPDX-License-Identifier: Apache-2.0
// Predicts the last value of a series from its earlier ones and from covariates, of which there may
// be more than values. It is ridge regression in its dual form, which needs only the products of
// the covariates: see Rasmussen and Williams (2006), 2.1 and 5.4.
#pragma once

#include <cstddef>
#include <vector>

namespace quern::analysis {

class Ridge {
 public:
  /// For series of `size` values, with no covariate yet.
  explicit Ridge(std::size_t size) : size_(size), products_(size * size) {}

  /// The opposite weight takes it out again.
  void add_covariate(const std::vector<double>& values, double weight);

  struct Prediction {
    double excess = 0;  ///< of the last value over the predicted one
    double error = 0;   ///< the standard one
    std::size_t degrees_of_freedom = 0;
    double log_likelihood = 0;  ///< of the earlier values, less a constant

    /// The greatest excess, in its standard errors, of an earlier value that the rest predict.
    double worst_before = 0;

    /// For each earlier value, how far it and all later ones are above the rest, in standard
    /// errors.
    std::vector<double> steps;
  };

  /// `freedom` is the inverse of the penalty. The series takes a new level at each of the `steps`.
  /// A value that is not a number is unknown. The last must be known, and three more than the
  /// steps.
  [[nodiscard]] Prediction predict(const std::vector<double>& series, double freedom,
                                   const std::vector<std::size_t>& steps) const;

 private:
  std::size_t size_;
  std::vector<double> products_;
};

}  // namespace quern::analysis
