// SPDX-License-Identifier: Apache-2.0
#include "analysis/statistics/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace quern::analysis {

namespace {

constexpr std::size_t fewest_for_a_trend = 32;

Seconds median_of_part(const model::Node& node, std::size_t part, std::size_t parts) {
  const std::vector<Seconds>& samples = node.sketch.samples;
  const std::size_t length = samples.size() / parts;
  const std::size_t first = part * (samples.size() - length) / (parts - 1);
  Distribution calls;
  for (std::size_t index = first; index < first + length; ++index) calls.add(samples[index]);
  return calls.quantile(0.5);
}

}  // namespace

void Distribution::add(Seconds duration, double calls) {
  points_.push_back({duration, calls});
  if (points_.size() > 2 * compact_size_ + 512) compact();
}

void Distribution::add(const Distribution& other) {
  points_.insert(points_.end(), other.points_.begin(), other.points_.end());
}

// Merges neighbours that are as close as a sample can tell.
void Distribution::compact() {
  if (points_.size() == compact_size_) return;
  std::sort(points_.begin(), points_.end(),
            [](const Point& a, const Point& b) { return a.duration < b.duration; });
  std::size_t last = 0;
  for (std::size_t next = 1; next < points_.size(); ++next) {
    const Point point = points_[next];
    Point& merged = points_[last];
    if (point.duration <= merged.duration * 1.001) {
      merged.calls += point.calls;
      merged.duration += (point.duration - merged.duration) * (point.calls / merged.calls);
    } else {
      points_[++last] = point;
    }
  }
  points_.resize(last + 1);
  compact_size_ = points_.size();
}

// The histogram knows exactly how many calls each bucket holds; the samples tell where in the
// bucket they lie. Without samples there, they are taken to be spread evenly.
void Distribution::add_later_calls(const model::Node& node) {
  if (node.calls < 2) return;
  const auto later_calls = static_cast<double>(node.calls - 1);
  std::vector<Seconds> samples = node.sketch.samples;
  if (node.sketch.histogram.empty()) {
    if (samples.empty())
      samples = {std::clamp((node.total - node.first) / later_calls, node.min, node.max)};
    for (const Seconds sample : samples)
      add(sample, later_calls / static_cast<double>(samples.size()));
    return;
  }
  std::sort(samples.begin(), samples.end());
  for (const auto& bucket : node.sketch.histogram) {
    const auto calls = static_cast<double>(bucket.calls);
    const auto begin = std::lower_bound(samples.begin(), samples.end(), bucket.from);
    const auto end = std::lower_bound(begin, samples.end(), bucket.to);
    for (auto sample = begin; sample != end; ++sample)
      add(*sample, calls / static_cast<double>(end - begin));
    if (begin != end) continue;

    const Seconds from = std::clamp(bucket.from, node.min, node.max);
    const Seconds to = std::clamp(bucket.to, node.min, node.max);
    const auto parts = static_cast<int>(std::min(calls, 8.0));
    for (int part = 0; part < parts; ++part)
      add(from + (to - from) * (part + 0.5) / parts, calls / parts);
  }
}

Seconds Distribution::quantile(double fraction) {
  compact();
  double calls = 0;
  for (const Point& point : points_) calls += point.calls;
  const double rank = fraction * calls;
  const double rounding = 1e-9 * calls;
  double below = 0;
  for (std::size_t index = 0; index + 1 < points_.size(); ++index) {
    below += points_[index].calls;
    if (below > rank + rounding) return points_[index].duration;
    if (below > rank - rounding) return (points_[index].duration + points_[index + 1].duration) / 2;
  }
  return points_.back().duration;
}

Histogram Distribution::histogram() {
  constexpr double most_bins = 32;
  compact();
  Histogram histogram{std::max(points_.front().duration, Seconds(1e-9)), {}, {}};
  histogram.to = std::max(points_.back().duration, histogram.from);
  const double width = std::log(histogram.to / histogram.from);
  constexpr double narrowest = 0.005;  // or the rounding of samples would leave gaps
  std::vector<double> calls(
      static_cast<std::size_t>(std::clamp(width / narrowest, 1.0, most_bins)));
  for (const Point& point : points_) {
    const double place =
        point.duration > histogram.from ? std::log(point.duration / histogram.from) / width : 0;
    calls[std::min(static_cast<std::size_t>(place * static_cast<double>(calls.size())),
                   calls.size() - 1)] += point.calls;
  }
  // A sample stands for a fraction of calls. Rounding the running sum keeps their number.
  double sum = 0;
  for (const double bin : calls) {
    const double before = std::round(std::exchange(sum, sum + bin));
    histogram.calls.push_back(static_cast<std::uint64_t>(std::min(std::round(sum) - before, 1e19)));
  }
  return histogram;
}

std::optional<double> drift_of(const model::Node& node) {
  if (node.sketch.samples.size() < fewest_for_a_trend) return std::nullopt;
  const Seconds base = median_of_part(node, 0, 4);
  return base > Seconds{} ? std::optional(median_of_part(node, 3, 4) / base) : std::nullopt;
}

std::optional<Seconds> start_of_steady_rise(const model::Node& node) {
  if (node.sketch.samples.size() < fewest_for_a_trend) return std::nullopt;
  for (std::size_t quarter = 1; quarter < 4; ++quarter) {
    if (median_of_part(node, quarter, 4) < 1.1 * median_of_part(node, quarter - 1, 4))
      return std::nullopt;
  }
  return median_of_part(node, 0, 10);
}

}  // namespace quern::analysis
