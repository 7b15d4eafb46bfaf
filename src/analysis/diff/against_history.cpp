// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/against_history.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "analysis/diff/forecast.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {
namespace {

constexpr std::size_t most_recent = 40;

/// The first three are those of the best execution. The last is the median execution's mean call.
enum Figure : std::uint8_t { mean_call, median_call, fastest_call, usual_mean_call };
using FigureLogs = std::array<Logs, 4>;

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
  const auto put = [&](std::size_t place, const Point& point, double scale) {
    figures[mean_call][place] = point.log_best_mean + scale;
    figures[median_call][place] = point.log_best_median;
    figures[fastest_call][place] = point.log_fastest;
    figures[usual_mean_call][place] = point.log_time + scale;
  };
  put(recent.entries.size(), point_of(*pair.next), 0);
  const Point* latest = recent.latest_of(pair.key);
  if (latest == nullptr) return figures;
  // The base differs from the latest point where it stands for all calls of an execution.
  const double scale = point_of(*pair.base).log_time - latest->log_time;
  const Points& points = recent.history->find(pair.key)->points;
  for (std::size_t place = 0; place < recent.entries.size(); ++place) {
    if (const Point* point = point_in(points, recent.entries[place])) put(place, *point, scale);
  }
  return figures;
}

// Whether the fastest call speaks for the others. It does not if some calls have less to do.
bool has_equal_calls(const FigureLogs& logs) {
  for (std::size_t place = 0; place + 1 < logs[median_call].size(); ++place) {
    if (logs[median_call][place] - logs[fastest_call][place] < std::log(1.5)) return true;
  }
  return false;
}

MachineState state_by(std::size_t figure, const std::vector<TimedPair>& pairs,
                      const std::vector<FigureLogs>& logs, std::size_t size) {
  std::vector<Logs> controls(pairs.size());
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (pairs[index].is_control() && known_in(logs[index][figure]) == size)
      controls[index] = logs[index][figure];
  }
  return {std::move(controls), size};
}

struct Forecasts {
  std::vector<Forecast> figures;  ///< the mean's is first, and may be the only one
  Forecast plain;                 ///< the mean's, with no regard to the machine
  Forecast usual;                 ///< the same for the median execution
  bool has_equal_calls = false;
};

// A machine that does something new spoils the predictions of most kernels. All errors are then as
// much wider as the median kernel's was.
void widen_by_misses(std::vector<std::optional<Forecasts>>& all,
                     const std::vector<TimedPair>& pairs, Figure figure) {
  constexpr double usual_miss = 0.674;  // the median of a standard normal's size
  std::vector<double> misses;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!all[index] || all[index]->figures.size() <= figure || !pairs[index].is_control()) continue;
    const Ridge::Prediction& best = all[index]->figures[figure].best();
    misses.push_back(std::abs(best.excess) / best.error);
  }
  if (misses.size() <= least_controls) return;
  const double factor = std::max(median(std::move(misses)) / usual_miss, 1.0);
  for (std::optional<Forecasts>& each : all) {
    if (!each || each->figures.size() <= figure) continue;
    for (Ridge::Prediction& prediction : each->figures[figure].predictions)
      prediction.error *= factor;
  }
}

// Two of the three figures must agree. Where all calls are alike, the fastest must also be one
// standard error slower, and the three together need less proof from each.
std::pair<double, double> interval_by_three(const Forecasts& forecasts, double tail) {
  constexpr double one_error = 0.16;  // as a tail
  if (forecasts.has_equal_calls) tail = std::pow(tail, 2.0 / 3);
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Forecast& figure : forecasts.figures)
    std::tie(lows.emplace_back(), highs.emplace_back()) = figure.interval(tail);
  const double by_fastest = forecasts.figures[fastest_call].interval(one_error).first;
  return {std::min(median(lows), forecasts.has_equal_calls ? by_fastest : HUGE_VAL), median(highs)};
}

/// What holds for all rows of one comparison.
struct Standards {
  double tail = 0;
  double worst_stall = 0;      ///< the greatest excess of a mean so far, in its standard errors
  bool is_unheard_of = false;  ///< too many kernels are slower than ever for the code to be sure
};

LogRatio ratio_from(const Forecasts& forecasts, const TimedPair& pair, const Standards& standards) {
  // One figure may be spoilt by a stall, so alone it must be far beyond any that there was.
  constexpr double beyond_any_stall = 3;
  const Forecast& mean = forecasts.figures.front();
  const std::size_t executions = pair.next->samples.size();
  LogRatio ratio;
  ratio.value = mean.best().excess;
  std::tie(ratio.low, ratio.high) =
      mean.interval(standards.tail, beyond_any_stall * standards.worst_stall);
  if (forecasts.figures.size() == 3) {
    const auto [low, high] = interval_by_three(forecasts, standards.tail);
    const double by_mean_alone = executions >= least_executions ? ratio.low : -HUGE_VAL;
    ratio.low = std::min(std::max(low, by_mean_alone), ratio.value);
    ratio.high = std::max(high, ratio.value);
  }
  const double luck = luck_of_a_process / std::sqrt(static_cast<double>(executions));
  ratio.low -= luck;
  ratio.high += luck;
  ratio.is_beyond_noise = Forecast{{mean.best()}}.interval(standards.tail).first > luck;

  // If the machine was never like this, nothing predicts it, and the code may be the cause too.
  const auto unexplained = [&](const Forecast& plain, double log_time) {
    const auto [low, high] = plain.interval(standards.tail);
    const double excess = plain.best().excess;
    return LogRatio{log_time - excess, excess, low - greatest_drift, high + luck, low > 0};
  };
  const Point point = point_of(*pair.next);
  if (standards.is_unheard_of || forecasts.plain.interval(standards.tail).first >
                                     std::max(luck, ratio.low > 0 ? ratio.value : 0))
    return unexplained(forecasts.plain, point.log_best_mean);
  ratio.base = point.log_best_mean - ratio.value;
  if (ratio.low > 0 || forecasts.usual.interval(standards.tail).first <= luck) return ratio;
  // Only some executions were slow, which fails nothing but is no pass either.
  LogRatio at_times = unexplained(forecasts.usual, point.log_time);
  at_times.low = std::min(at_times.low, ratio.low);
  return at_times;
}

// A kernel with few calls in few executions has no figure that a single stall cannot spoil.
void allow_for_a_stall(const TimedPair& pair, LogRatio& ratio) {
  constexpr Seconds longest_stall{0.1};
  if (!pair.is_rare || pair.next->samples.size() >= least_executions) return;
  const double rest = std::max(1 - longest_stall / pair.next->sum().total, 0.0);
  ratio.low = std::max(ratio.low + std::log(rest), std::min(ratio.low, -greatest_drift));
}

// The most that it rose on another kind of machine since this kind was last used.
double rise_elsewhere(const RecentResults& recent, const Results::Key& key) {
  constexpr std::size_t enough = 10;
  const Points& points = recent.history->find(key)->points;
  std::map<std::uint32_t, std::array<std::vector<double>, 2>> sides;
  for (auto point = points.rbegin(); point != points.rend(); ++point) {
    auto& side = sides[point->machine][point->entry > recent.entries.back() ? 1 : 0];
    if (side.size() < enough) side.push_back(point->log_time);
  }
  double most = 0;
  for (const auto& [machine, times] : sides) {
    if (!times[0].empty() && !times[1].empty())
      most = std::max(most, times[1].front() - median(times[0]));
  }
  return most;
}

}  // namespace

const Point* RecentResults::latest_of(const Results::Key& key) const {
  const History::Series* series = history->find(key);
  for (auto entry = entries.rbegin(); series != nullptr && entry != entries.rend(); ++entry) {
    if (const Point* point = point_in(series->points, *entry)) return point;
  }
  return nullptr;
}

RecentResults recent_results(const History& history, const Results& next) {
  std::vector<std::size_t> in_common(history.entries.size());
  std::size_t most = 1;
  for (const auto& [key, timed] : next.times) {
    const History::Series* series = history.find(key);
    if (series == nullptr || key.first == Results::Kind::run) continue;
    for (const Point& point : series->points) most = std::max(most, ++in_common[point.entry]);
  }
  const std::string machine = machine_of(next.setting);
  std::vector<std::uint32_t> of_kind;
  std::vector<std::uint32_t> of_host;
  for (std::uint32_t index = 0; index < history.entries.size(); ++index) {
    const auto& setting = history.entries[index].setting;
    if (2 * in_common[index] < most || machine_of(setting) != machine) continue;
    of_kind.push_back(index);
    if (host_of(setting) == host_of(next.setting)) of_host.push_back(index);
  }
  std::vector<std::uint32_t>& all = of_host.size() >= least_of_a_history ? of_host : of_kind;
  all.erase(all.begin(),
            all.end() - static_cast<std::ptrdiff_t>(std::min(all.size(), most_recent)));
  return {&history, std::move(all)};
}

LogRatios ratios_against(const RecentResults& recent, const std::vector<TimedPair>& pairs) {
  // That is all there is for a kernel that is too new.
  LogRatios ratios = ratios_of_stored(pairs);
  if (recent.entries.size() < least_of_a_history) return ratios;
  const std::size_t size = recent.entries.size() + 1;
  std::vector<FigureLogs> logs;
  logs.reserve(pairs.size());
  for (const TimedPair& pair : pairs) logs.push_back(logs_of(recent, pair));
  const std::array states{state_by(mean_call, pairs, logs, size),
                          state_by(median_call, pairs, logs, size),
                          state_by(fastest_call, pairs, logs, size)};

  Standards standards{tail_for_each(pairs)};
  std::vector<std::optional<Forecasts>> all(pairs.size());
  std::size_t controls = 0;
  std::size_t slower_than_ever = 0;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const FigureLogs& own = logs[index];
    if (!can_predict(own[mean_call])) continue;
    const bool has_three = !pairs[index].is_rare && states[median_call].is_known() &&
                           can_predict(own[median_call]) && can_predict(own[fastest_call]);
    Forecasts& forecasts = all[index].emplace();
    for (std::size_t figure = 0; figure < (has_three ? 3 : 1); ++figure)
      forecasts.figures.push_back(states[figure].forecast(own[figure], index));
    forecasts.plain = plain_forecast(own[mean_call]);
    forecasts.usual = plain_forecast(own[usual_mean_call]);
    forecasts.has_equal_calls = has_equal_calls(own);
    if (pairs[index].matters)
      standards.worst_stall =
          std::max(standards.worst_stall, forecasts.figures[mean_call].best().worst_before);
    if (!pairs[index].is_control()) continue;
    ++controls;
    if (forecasts.plain.interval(standards.tail).first > 0) ++slower_than_ever;
  }
  for (const Figure figure : {mean_call, median_call, fastest_call})
    widen_by_misses(all, pairs, figure);
  standards.is_unheard_of =
      controls > least_controls && static_cast<double>(slower_than_ever) >
                                       std::ceil(part_of_the_code * static_cast<double>(controls));

  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (!all[index]) continue;
    LogRatio& ratio = ratios[index].emplace(ratio_from(*all[index], pairs[index], standards));
    allow_for_a_stall(pairs[index], ratio);
    if (ratio.low <= 0) continue;
    // The slowdown may have been accepted while other kinds of machine had their turns.
    if (const double rise = rise_elsewhere(recent, pairs[index].key); rise > ratio.value / 2) {
      ratio.low = std::min(ratio.low - rise, 0.0);
      ratio.is_beyond_noise = true;
    }
  }
  return ratios;
}

}  // namespace quern::analysis
