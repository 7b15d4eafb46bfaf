// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/series.hpp"

#include <algorithm>

namespace quern::analysis {

std::optional<Seconds> mean_call(const Results::Sample& sample) {
  return sample.total / sample.calls;
}

std::optional<Seconds> median_call(const Results::Sample& sample) { return sample.median; }

std::optional<Seconds> fastest_call(const Results::Sample& sample) {
  constexpr double least_calls = 10;  // for the fastest to mean something
  return sample.calls >= least_calls && sample.median ? sample.min : std::nullopt;
}

std::optional<Sides> series_of(const TimedPair& pair, Figure figure) {
  Sides sides;
  for (const std::size_t side : {0U, 1U}) {
    const auto& samples = (side == 0 ? pair.base : pair.next)->samples;
    for (std::size_t index = 0; index < samples.size(); ++index) {
      if (const auto time = samples[index].calls > 0 ? figure(samples[index]) : std::nullopt)
        sides[side][index] = std::log(std::max(time->count(), 1e-12));
    }
    if (sides[side].size() < least_executions) return std::nullopt;
  }
  return sides;
}

std::vector<double> values_of(const Series& series) {
  std::vector<double> values;
  values.reserve(series.size());
  for (const auto& [execution, value] : series) values.push_back(value);
  return values;
}

}  // namespace quern::analysis
