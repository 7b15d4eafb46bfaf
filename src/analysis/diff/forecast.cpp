// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/diff/ratios.hpp"
#include "analysis/history/steps.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {
namespace {

// In standard deviations of the recent results, from their mean.
Logs standardised(Logs logs) {
  const auto count = static_cast<double>(logs.size() - 1);
  const double mean = std::accumulate(logs.begin(), logs.end() - 1, 0.0) / count;
  for (double& value : logs) value -= mean;
  const double squares = std::inner_product(logs.begin(), logs.end() - 1, logs.begin(), 0.0);
  for (double& value : logs) value /= std::max(std::sqrt(squares / count), 1e-4);
  return logs;
}

// So few results fit almost anything. Every penalty that explains them nearly as well as the best
// is therefore kept.
std::vector<Ridge::Prediction> plausible_predictions(const Logs& logs, const Ridge& ridge,
                                                     const std::vector<double>& freedoms,
                                                     const std::vector<std::size_t>& steps) {
  constexpr double less_likely = 2;  // as a logarithm
  std::vector<Ridge::Prediction> all;
  all.reserve(freedoms.size());
  for (const double freedom : freedoms) all.push_back(ridge.predict(logs, freedom, steps));
  sort_stably(all,
              [](const auto& a, const auto& b) { return a.log_likelihood > b.log_likelihood; });
  while (all.back().log_likelihood < all.front().log_likelihood - less_likely) all.pop_back();
  return all;
}

// A step in the past gives the kernel a new level. A drop needs more proof than a rise, since only
// a level that is too low can fail a build. A step that is too young to be lasting may be an
// accepted change or only noise, so the models without it stay.
Forecast forecast_with(const Logs& logs, const Ridge& ridge, const std::vector<double>& freedoms) {
  constexpr std::size_t most_steps = 3;
  constexpr double clear_rise = 3;  // standard errors
  constexpr double clear_drop = 5;
  const auto clearness = [](double score) {
    return std::max(score / clear_rise, -score / clear_drop);
  };
  std::vector<std::size_t> steps;
  Forecast forecast{plausible_predictions(logs, ridge, freedoms, steps)};
  while (steps.size() < most_steps) {
    const std::vector<double>& scores = forecast.best().steps;
    const auto clearest = std::max_element(scores.begin(), scores.end(), [&](double a, double b) {
      return clearness(a) < clearness(b);
    });
    if (clearness(*clearest) < 1) break;
    steps.push_back(static_cast<std::size_t>(clearest - scores.begin()));
    const bool is_young = steps.back() + least_of_a_level > scores.size();
    std::vector<Ridge::Prediction> next = plausible_predictions(logs, ridge, freedoms, steps);
    if (is_young) {
      next.push_back(next.front());
      next.back().excess = forecast.best().excess;
    }
    forecast.predictions = std::move(next);
  }
  return forecast;
}

}  // namespace

std::pair<double, double> Forecast::interval(double tail, double least_errors) const {
  const double errors = std::max(student_t(best().degrees_of_freedom, tail), least_errors);
  std::pair bounds(HUGE_VAL, -HUGE_VAL);
  for (const Ridge::Prediction& prediction : predictions) {
    bounds = {std::min(bounds.first, prediction.excess - errors * prediction.error),
              std::max(bounds.second, prediction.excess + errors * prediction.error)};
  }
  return bounds;
}

Forecast plain_forecast(const Logs& logs) { return forecast_with(logs, Ridge(logs.size()), {0}); }

MachineState::MachineState(std::vector<Logs> kernels, std::size_t size)
    : covariates_(std::move(kernels)), ridge_(size) {
  std::vector<std::size_t> controls;
  for (std::size_t index = 0; index < covariates_.size(); ++index) {
    if (covariates_[index].empty()) continue;
    covariates_[index] = standardised(std::move(covariates_[index]));
    controls.push_back(index);
  }
  if (controls.size() <= least_controls) return;
  weight_ = 1 / static_cast<double>(controls.size());
  // A kernel that is far outside all that it has done may have been changed itself.
  constexpr double far_outside = 6;
  const auto move_of = [&](std::size_t index) { return std::abs(covariates_[index].back()); };
  sort_stably(controls, [&](std::size_t a, std::size_t b) { return move_of(a) > move_of(b); });
  for (std::size_t rank = 0; rank < controls.size(); ++rank) {
    Logs& covariate = covariates_[controls[rank]];
    if (static_cast<double>(rank) * weight_ < part_of_the_code &&
        move_of(controls[rank]) > far_outside) {
      covariate.clear();
    } else {
      ridge_.add_covariate(covariate, weight_);
    }
  }
}

Forecast MachineState::forecast(const Logs& logs, std::size_t index) const {
  if (!is_known()) return plain_forecast(logs);
  Ridge others = ridge_;
  if (!covariates_[index].empty()) others.add_covariate(covariates_[index], -weight_);
  return forecast_with(logs, others, {0, 2, 8, 32, 128, 512});
}

}  // namespace quern::analysis
