// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/against_history.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "analysis/history/steps.hpp"
#include "analysis/stable_order.hpp"
#include "analysis/statistics/estimates.hpp"
#include "analysis/statistics/ridge.hpp"

namespace quern::analysis {
namespace {

constexpr std::size_t most_recent = 40;
constexpr double least_margin = 0.01;

/// The logarithms of one figure in each recent result, and last in the new one. A gap is NaN.
using Logs = std::vector<double>;

/// Those of the mean, the median and the fastest call.
using FigureLogs = std::array<Logs, 3>;

std::size_t known_in(const Logs& logs) {
  return static_cast<std::size_t>(
      std::count_if(logs.begin(), logs.end(), [](double value) { return !std::isnan(value); }));
}

bool can_predict(const Logs& logs) {
  return !std::isnan(logs.back()) && known_in(logs) > least_of_a_history;
}

FigureLogs logs_of(const RecentResults& recent, const TimedPair& pair) {
  FigureLogs figures;
  figures.fill(Logs(recent.entries.size() + 1, NAN));
  const auto put = [&](std::size_t place, const Point& point) {
    figures[0][place] = point.log_time;
    figures[1][place] = point.log_median;
    figures[2][place] = point.log_fastest;
  };
  const History::Series* series = recent.history->find(pair.key);
  for (std::size_t place = 0; series != nullptr && place < recent.entries.size(); ++place) {
    if (const Point* point = point_in(series->points, recent.entries[place])) put(place, *point);
  }
  put(recent.entries.size(), point_of(*pair.next));
  // The base differs from the latest point where it stands for all calls of an execution.
  const double scale = point_of(*pair.base).log_time - figures[0][recent.entries.size() - 1];
  for (std::size_t place = 0; place < recent.entries.size(); ++place) figures[0][place] += scale;
  return figures;
}

// In standard deviations of the recent results, from their mean.
Logs standardised(Logs logs) {
  const auto count = static_cast<double>(logs.size() - 1);
  const double mean = std::accumulate(logs.begin(), logs.end() - 1, 0.0) / count;
  for (double& value : logs) value -= mean;
  const double squares = std::inner_product(logs.begin(), logs.end() - 1, logs.begin(), 0.0);
  for (double& value : logs) value /= std::max(std::sqrt(squares / count), 1e-4);
  return logs;
}

/// What the kernels tell of the machine's state in each result, by one of their figures.
class MachineState {
 public:
  MachineState(const std::vector<TimedPair>& pairs, const std::vector<FigureLogs>& figures,
               std::size_t figure, std::size_t size)
      : covariates_(pairs.size()), ridge_(size) {
    std::vector<std::size_t> controls;
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      if (!pairs[index].is_control() || known_in(figures[index][figure]) < size) continue;
      covariates_[index] = standardised(figures[index][figure]);
      controls.push_back(index);
    }
    // A kernel that is far outside all that it has done may have been changed itself.
    constexpr double far_outside = 6;
    const auto move_of = [&](std::size_t index) { return std::abs(covariates_[index].back()); };
    sort_stably(controls, [&](std::size_t a, std::size_t b) { return move_of(a) > move_of(b); });
    const double most_changed = part_of_the_code * static_cast<double>(controls.size());
    constexpr double weight_of_all = 40;  // a slight penalty, since kernels move much alike
    if (controls.size() > least_controls)
      weight_ = weight_of_all / static_cast<double>(controls.size());
    for (std::size_t rank = 0; rank < controls.size(); ++rank) {
      Logs& covariate = covariates_[controls[rank]];
      if (static_cast<double>(rank) <= most_changed && std::abs(covariate.back()) > far_outside) {
        covariate.clear();
      } else {
        ridge_.add_covariate(covariate, weight_);
      }
    }
  }

  [[nodiscard]] bool is_known() const { return weight_ > 0; }

  [[nodiscard]] Ridge without(std::size_t index) const {
    Ridge ridge = ridge_;
    if (!covariates_[index].empty()) ridge.add_covariate(covariates_[index], -weight_);
    return ridge;
  }

 private:
  std::vector<Logs> covariates_;  ///< by pair; empty for those that are none
  double weight_ = 0;
  Ridge ridge_;
};

struct Forecast {
  Ridge::Prediction prediction;
  double unless_accepted = 0;  ///< the excess, if the latest slow results were only noise
};

// A step within the recent results gives the kernel a new level. So does a slowdown that is too
// young to be called lasting, since somebody has accepted it.
Forecast forecast_of(const Logs& logs, Ridge ridge) {
  constexpr int most_steps = 3;
  constexpr double clear_step = 3;  // standard errors
  Forecast forecast{ridge.predict(logs)};
  forecast.unless_accepted = forecast.prediction.excess;
  for (int found = 0; found < most_steps; ++found) {
    std::vector<double>& steps = forecast.prediction.steps;
    const std::size_t first_young = steps.size() + 1 - least_of_a_level;
    for (std::size_t place = 0; place < first_young; ++place) steps[place] = std::abs(steps[place]);
    const auto at = std::max_element(steps.begin(), steps.end()) - steps.begin();
    if (steps[static_cast<std::size_t>(at)] < clear_step) break;
    Logs step(logs.size(), 1);
    std::fill(step.begin(), step.begin() + at, 0);
    ridge.add_covariate(step, 1e4);
    forecast.prediction = ridge.predict(logs);
    if (static_cast<std::size_t>(at) < first_young)
      forecast.unless_accepted = forecast.prediction.excess;
  }
  return forecast;
}

/// The forecasts of a pair's figures, of which the mean's is first, and the mean's with no machine.
struct Forecasts {
  std::vector<Forecast> figures;
  Forecast plain;
};

LogRatio ratio_from(const Forecasts& forecasts, const TimedPair& pair, double tail, double worst) {
  const auto margin_of = [&](const Forecast& forecast, double least_errors) {
    const Ridge::Prediction& prediction = forecast.prediction;
    const double errors = std::max(student_t(prediction.degrees_of_freedom, tail), least_errors);
    return std::max(errors * prediction.error, least_margin);
  };
  const auto interval_of = [&](const Forecast& forecast, double least_errors = 0) {
    const double excess = forecast.prediction.excess;
    const double margin = margin_of(forecast, least_errors);
    return std::pair(excess - margin, std::max(excess, forecast.unless_accepted) + margin);
  };

  // One figure may be spoilt by a stall, so alone it must be far beyond any that ever was.
  constexpr double beyond_any_stall = 3;
  const Forecast& mean = forecasts.figures.front();
  LogRatio ratio;
  ratio.value = mean.prediction.excess;
  std::tie(ratio.low, ratio.high) = interval_of(mean, beyond_any_stall * worst);
  if (forecasts.figures.size() == 3) {
    std::vector<double> lows;
    std::vector<double> highs;
    for (const Forecast& figure : forecasts.figures)
      std::tie(lows.emplace_back(), highs.emplace_back()) = interval_of(figure);
    const bool has_outvoted_stalls = pair.next->samples.size() >= least_executions;
    ratio.low =
        std::min(std::max(median(lows), has_outvoted_stalls ? ratio.low : -HUGE_VAL), ratio.value);
    ratio.high = std::max(median(highs), ratio.value);
  }
  ratio.is_beyond_noise = interval_of(mean).first > 0;

  // If the machine was never like this, nothing predicts it, and the code may be the cause too.
  const auto [plain_low, plain_high] = interval_of(forecasts.plain);
  if (plain_low > 0 && (ratio.low <= 0 || plain_low > ratio.value)) {
    const double excess = forecasts.plain.prediction.excess;
    ratio = {0, excess, plain_low - greatest_drift, plain_high, true};
  }
  ratio.base = point_of(*pair.next).log_time - ratio.value;
  return ratio;
}

}  // namespace

RecentResults recent_results(const History& history, const Results& next) {
  if (history.entries.empty()) return {&history, {}};
  std::vector<std::size_t> in_common(history.entries.size());
  for (const auto& [key, timed] : next.times) {
    const History::Series* series = history.find(key);
    if (series == nullptr || key.first == Results::Kind::run) continue;
    for (const Point& point : series->points) ++in_common[point.entry];
  }
  const std::size_t most = *std::max_element(in_common.begin(), in_common.end());
  const std::string machine = machine_of(next.setting);
  RecentResults recent{&history, {}};
  for (std::size_t index = history.entries.size(); index-- > 0;) {
    const History::Entry& entry = history.entries[index];
    if (most > 0 && 2 * in_common[index] >= most && machine_of(entry.setting) == machine &&
        recent.entries.size() < most_recent)
      recent.entries.push_back(static_cast<std::uint32_t>(index));
  }
  std::reverse(recent.entries.begin(), recent.entries.end());
  return recent;
}

LogRatios ratios_against(const RecentResults& recent, const std::vector<TimedPair>& pairs) {
  const std::size_t size = recent.entries.size() + 1;
  std::vector<FigureLogs> figures;
  figures.reserve(pairs.size());
  for (const TimedPair& pair : pairs) figures.push_back(logs_of(recent, pair));
  const std::array machines{MachineState(pairs, figures, 0, size),
                            MachineState(pairs, figures, 1, size),
                            MachineState(pairs, figures, 2, size)};

  std::vector<std::optional<Forecasts>> all(pairs.size());
  double worst = 0;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const FigureLogs& own = figures[index];
    if (!can_predict(own[0])) continue;
    const bool has_three = !pairs[index].is_rare && machines[1].is_known() && can_predict(own[1]) &&
                           can_predict(own[2]);
    Forecasts& forecasts = all[index].emplace();
    for (std::size_t figure = 0; figure < (has_three ? 3 : 1); ++figure)
      forecasts.figures.push_back(forecast_of(own[figure], machines[figure].without(index)));
    forecasts.plain = forecast_of(own[0], Ridge(size));
    if (pairs[index].matters) worst = std::max(worst, forecasts.figures[0].prediction.worst_before);
  }

  const double tail = tail_for_each(pairs);
  LogRatios ratios(pairs.size());
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (all[index]) ratios[index] = ratio_from(*all[index], pairs[index], tail, worst);
  }
  return ratios;
}

}  // namespace quern::analysis
