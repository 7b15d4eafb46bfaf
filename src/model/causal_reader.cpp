// SPDX-License-Identifier: Apache-2.0
#include "model/causal_reader.hpp"

namespace quern::model {

bool CausalReader::read_progress(const format::Progress& block) {
  const auto label = texts_.find(block.label);
  if (!label || block.kind < format::PointKind::throughput || block.kind > format::PointKind::end)
    return false;
  if (block.visits > 0) process_.progress.push_back({block.kind, *label, block.visits});
  return true;
}

bool CausalReader::read_experiment(const format::Experiment& block) {
  const auto point = texts_.find(block.point);
  if (!point || block.point_kind < format::PointKind::throughput ||
      block.point_kind > format::PointKind::kernel ||
      block.target_kind > format::TargetKind::line || block.percent > 100)
    return false;
  if (block.readings.visits > 0 && block.readings.elapsed_ns > 0)
    process_.experiments.push_back(
        {block, *point, texts_.find(block.latency), texts_.find(block.target).value_or(""), {}});
  return true;
}

bool CausalReader::read_target_time(const format::TargetTime& block) {
  const auto label = texts_.find(block.target);
  if (label && !process_.experiments.empty())
    process_.experiments.back().target_times.push_back(
        {block.target_kind, *label, block.in_target_ns});
  return label.has_value();
}

bool CausalReader::read_recurrence(const format::Recurrence& block) {
  const auto [label, point] = std::pair(texts_.find(block.label), texts_.find(block.point));
  if (label && point) process_.recurrences.push_back({block, *label, *point});
  return label && point;
}

}  // namespace quern::model
