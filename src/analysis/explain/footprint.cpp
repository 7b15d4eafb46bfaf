// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/footprint.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/statistics/estimates.hpp"

namespace quern::analysis::explain {

void FootprintEstimator::add(const model::Observation& observation,
                             const std::vector<Touch>& touches) {
  std::set<const Instruction*> instructions;
  std::set<const model::ViewExtent*> seen;
  std::set<const model::ViewExtent*> placed;
  for (const Touch& touch : touches) {
    const Access& access = touch.access;
    instructions.insert(access.instruction);
    Presence& presence = extents_[touch.extent];
    presence.instructions.insert(access.instruction);
    presence.samples += seen.insert(touch.extent).second ? 1U : 0U;

    Sweep& sweep = sweeps_[touch.extent->label];
    if (access.step_bytes != 0 || access.pattern == Pattern::gather)
      sweep.used.push_back(access.used);
    sweep.is_written =
        sweep.is_written || (access.instruction->memory && access.instruction->memory->is_written);
    sweep.is_only_gathered = sweep.is_only_gathered && access.pattern == Pattern::gather;
    if (touch.offset && placed.insert(touch.extent).second) {
      sweep.by_thread[observation.thread].push_back(
          {observation.since_launch.count(),
           static_cast<double>(*touch.offset) / static_cast<double>(touch.extent->bytes)});
    }
  }
  ++samples_[instructions];
}

// A few points fall short of both ends.
double FootprintEstimator::Sweep::range() const {
  double least = 1;
  double most = 0;
  double count = 0;
  for (const auto& [thread, points] : by_thread) {
    for (const Point& point : points) {
      least = std::min(least, point.position);
      most = std::max(most, point.position);
      ++count;
    }
  }
  return count < 3 ? 1 : std::clamp((most - least) * (count + 1) / (count - 1), 0.0, 1.0);
}

// Kendall's coefficient, since a few calls may take far longer than the others.
bool FootprintEstimator::Sweep::follows_time() const {
  constexpr std::size_t most_neighbours = 16;
  double agreement = 0;
  double pairs = 0;
  double count = 0;
  for (const auto& [thread, points] : by_thread) {
    count += static_cast<double>(points.size() - 1);
    for (std::size_t a = 0; a < points.size(); ++a) {
      for (std::size_t b = a - std::min(a, most_neighbours); b < a; ++b) {
        const bool is_later = points[a].since_launch_s > points[b].since_launch_s;
        agreement += is_later == (points[a].position > points[b].position) ? 1 : -1;
        ++pairs;
      }
    }
  }
  // By chance alone it is about 2 / (3 sqrt(count)).
  return pairs > 0 && std::abs(agreement) / pairs >= std::max(0.5, 2 / std::sqrt(count));
}

Footprint FootprintEstimator::finish() const {
  // An instruction may serve one View in some calls and another in the rest.
  std::map<std::optional<std::string_view>, double> sizes;
  for (const auto& [extent, presence] : extents_) {
    std::size_t chances = 0;
    for (const auto& [instructions, count] : samples_) {
      const auto was_known = [&known = instructions](const Instruction* each) {
        return known.count(each) != 0;
      };
      if (std::any_of(presence.instructions.begin(), presence.instructions.end(), was_known))
        chances += count;
    }
    sizes[extent->label] += static_cast<double>(extent->bytes) *
                            static_cast<double>(presence.samples) / static_cast<double>(chances);
  }

  Footprint footprint;
  double gathered = 0;
  double written = 0;
  for (const auto& [label, sweep] : sweeps_) {
    const double bytes = sizes[label] * sweep.range();
    footprint.most_bytes += bytes;
    if (!sweep.follows_time()) continue;
    const double used_bytes = bytes * median(sweep.used);
    (sweep.is_only_gathered ? gathered : footprint.bytes) += used_bytes;
    written += sweep.is_written ? used_bytes : 0;
  }
  // A gather may skip most of its range. Each of its indices is read, and fetches twice its size.
  footprint.bytes += std::min(gathered, 2 * footprint.bytes);
  footprint.written = footprint.bytes > 0 ? std::min(written / footprint.bytes, 1.0) : 0;
  return footprint;
}

std::optional<double> bandwidth_for(const std::vector<model::Bandwidth>& measured, double bytes,
                                    double written, std::uint32_t threads) {
  if (measured.empty()) return std::nullopt;
  const double own_bytes = std::clamp(bytes / threads, measured.front().working_set_bytes,
                                      measured.back().working_set_bytes);
  const auto time_of_a_byte = [written](const model::Bandwidth& each) {
    return (1 - written) / each.read_bytes_per_s + written / each.updated_bytes_per_s;
  };
  const auto above = std::find_if(
      measured.begin(), measured.end() - 1,
      [&](const model::Bandwidth& each) { return each.working_set_bytes >= own_bytes; });
  if (above == measured.begin()) return threads / time_of_a_byte(*above);
  const model::Bandwidth& below = above[-1];
  const double part = std::log(own_bytes / below.working_set_bytes) /
                      std::log(above->working_set_bytes / below.working_set_bytes);
  return threads / ((1 - part) * time_of_a_byte(below) + part * time_of_a_byte(*above));
}

}  // namespace quern::analysis::explain
