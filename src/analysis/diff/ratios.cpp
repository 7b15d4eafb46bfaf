// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/ratios.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {
namespace {

double log_of_call(const Results::Sample& sample) {
  return std::log(std::max(sample.total.count() / sample.calls, 1e-12));
}

std::optional<TrimmedMean> level_of(const Results::Timed& timed) {
  std::vector<double> logs;
  for (const Results::Sample& sample : timed.samples) {
    if (sample.calls > 0) logs.push_back(log_of_call(sample));
  }
  return logs.size() >= least_executions ? std::optional(TrimmedMean(logs)) : std::nullopt;
}

LogRatio with_noise(double base, double value, double noise) {
  return {base, value, value - noise, value + noise, value > noise};
}

// What the machine may have done to one kernel between two runs, judged by the others.
double drift_for(const TimedPair& pair, double own_move, const std::vector<double>& sorted_moves) {
  constexpr double sensitivity = 5;  // of the most sensitive kernel, over the others
  const double unseen_drift = std::log(1.4);
  // A kernel that is seldom called mostly waits for new pages, whose cost no other kernel shows.
  if (pair.is_rare && pair.key.first == Results::Kind::kernel) return greatest_drift;
  const std::size_t others = sorted_moves.size() - (pair.is_control() ? 1 : 0);
  if (others == 0) return unseen_drift;
  auto place =
      others - 1 - static_cast<std::size_t>(part_of_the_code * static_cast<double>(others));
  if (pair.is_control() && sorted_moves[place] >= own_move) ++place;
  const double least = others < least_controls || pair.is_rare ? unseen_drift : luck_of_a_process;
  return std::clamp(sensitivity * sorted_moves[place], least, greatest_drift);
}

}  // namespace

double tail_for_each(const std::vector<TimedPair>& pairs) {
  constexpr double false_alarms = 0.003;
  const auto judged =
      std::count_if(pairs.begin(), pairs.end(), [](const TimedPair& pair) { return pair.matters; });
  return false_alarms / std::max(static_cast<double>(judged), 1.0);
}

// A coin decides which side of a pair goes first. Whatever the machine does is therefore as likely
// to fall on either, and is only noise.
LogRatios ratios_in_turns(const std::vector<TimedPair>& pairs) {
  constexpr double resolution = 0.01;  // two builds of one code differ by as much
  constexpr double looks = 10;
  const double tail = tail_for_each(pairs);
  LogRatios ratios;
  for (const TimedPair& pair : pairs) {
    std::optional<LogRatio>& ratio = ratios.emplace_back();
    const auto& [base, next] = std::tie(pair.base->samples, pair.next->samples);
    std::vector<double> changes;
    for (std::size_t turn = 0; turn < std::min(base.size(), next.size()); ++turn) {
      if (base[turn].calls > 0 && next[turn].calls > 0)
        changes.push_back(log_of_call(next[turn]) - log_of_call(base[turn]));
    }
    if (changes.size() < least_executions) continue;
    const TrimmedMean change(changes);
    const double t = student_t(change.degrees_of_freedom,
                               changes.size() < pairs_of_first_look ? tail : tail / looks);
    ratio = with_noise(level_of(*pair.base)->value, change.value,
                       std::max(t * std::sqrt(change.variance), resolution));
  }
  return ratios;
}

LogRatios ratios_of_stored(const std::vector<TimedPair>& pairs) {
  const double tail = tail_for_each(pairs);
  LogRatios ratios(pairs.size());
  std::vector<double> moves;
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const auto base = level_of(*pairs[index].base);
    const auto next = level_of(*pairs[index].next);
    if (!base || !next) continue;
    const double t = student_t(base->degrees_of_freedom + next->degrees_of_freedom, tail);
    ratios[index] = with_noise(base->value, next->value - base->value,
                               t * std::sqrt(base->variance + next->variance));
    if (pairs[index].is_control()) moves.push_back(std::abs(ratios[index]->value));
  }
  std::sort(moves.begin(), moves.end());
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    std::optional<LogRatio>& ratio = ratios[index];
    if (!ratio) continue;
    const double drift = drift_for(pairs[index], std::abs(ratio->value), moves);
    ratio->low -= drift;
    ratio->high += drift;
  }
  return ratios;
}

}  // namespace quern::analysis
