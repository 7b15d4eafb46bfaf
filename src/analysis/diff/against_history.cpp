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
  const auto put = [&](std::size_t place, const Point& point, double scale) {
    figures[0][place] = point.log_time + scale;
    figures[1][place] = point.log_median;
    figures[2][place] = point.log_fastest;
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
};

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
    std::vector<double> lows;
    std::vector<double> highs;
    for (const Forecast& figure : forecasts.figures)
      std::tie(lows.emplace_back(), highs.emplace_back()) = figure.interval(standards.tail);
    const double by_mean_alone = executions >= least_executions ? ratio.low : -HUGE_VAL;
    ratio.low = std::min(std::max(median(lows), by_mean_alone), ratio.value);
    ratio.high = std::max(median(highs), ratio.value);
  }
  const double luck = luck_of_a_process / std::sqrt(static_cast<double>(executions));
  ratio.low -= luck;
  ratio.high += luck;
  ratio.is_beyond_noise = Forecast{{mean.best()}}.interval(standards.tail).first > luck;

  // If the machine was never like this, nothing predicts it, and the code may be the cause too.
  const auto [plain_low, plain_high] = forecasts.plain.interval(standards.tail);
  if (standards.is_unheard_of ||
      (plain_low > luck && (ratio.low <= 0 || plain_low > ratio.value))) {
    ratio = {0, forecasts.plain.best().excess, plain_low - greatest_drift, plain_high + luck,
             plain_low > 0};
  }
  ratio.base = point_of(*pair.next).log_time - ratio.value;
  return ratio;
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
  const std::array states{state_by(0, pairs, logs, size), state_by(1, pairs, logs, size),
                          state_by(2, pairs, logs, size)};

  Standards standards{tail_for_each(pairs)};
  std::vector<std::optional<Forecasts>> all(pairs.size());
  std::size_t controls = 0;
  std::size_t slower_than_ever = 0;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const FigureLogs& own = logs[index];
    if (!can_predict(own[0])) continue;
    const bool has_three =
        !pairs[index].is_rare && states[1].is_known() && can_predict(own[1]) && can_predict(own[2]);
    Forecasts& forecasts = all[index].emplace();
    for (std::size_t figure = 0; figure < (has_three ? 3 : 1); ++figure)
      forecasts.figures.push_back(states[figure].forecast(own[figure], index));
    forecasts.plain = plain_forecast(own[0]);
    if (pairs[index].matters)
      standards.worst_stall =
          std::max(standards.worst_stall, forecasts.figures[0].best().worst_before);
    if (!pairs[index].is_control()) continue;
    ++controls;
    if (forecasts.plain.interval(standards.tail).first > 0) ++slower_than_ever;
  }
  standards.is_unheard_of =
      controls > least_controls && static_cast<double>(slower_than_ever) >
                                       std::ceil(part_of_the_code * static_cast<double>(controls));

  for (std::size_t index = 0; index < pairs.size(); ++index) {
    if (!all[index]) continue;
    LogRatio& ratio = ratios[index].emplace(ratio_from(*all[index], pairs[index], standards));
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
