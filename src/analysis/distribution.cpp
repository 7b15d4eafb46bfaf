// SPDX-License-Identifier: Apache-2.0
#include "analysis/distribution.hpp"

#include <algorithm>

namespace quern::analysis {

using model::Seconds;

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

std::optional<double> drift_of(const model::Node& node) {
  const std::vector<Seconds>& samples = node.sketch.samples;
  const std::size_t quarter = samples.size() / 4;
  if (quarter < 8) return std::nullopt;
  Distribution early;
  Distribution late;
  for (std::size_t index = 0; index < quarter; ++index) {
    early.add(samples[index]);
    late.add(samples[samples.size() - 1 - index]);
  }
  const Seconds base = early.quantile(0.5);
  return base > Seconds{} ? std::optional(late.quantile(0.5) / base) : std::nullopt;
}

}  // namespace quern::analysis
