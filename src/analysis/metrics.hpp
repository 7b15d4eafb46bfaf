// SPDX-License-Identifier: Apache-2.0
// Figures that are measured for single nodes of a process's tree, such as the processor's counters.
//
// A new one is a row in metrics.cpp. It then becomes a column of the tables of kernels, nodes and
// threads, and from there reaches every output.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/tables/column.hpp"

namespace quern::analysis {

class Row;

using GiveValue = std::function<void(model::NodeIndex, double)>;

/// It is either measured or derived.
struct Metric {
  Column column;
  bool (*is_recorded)(const Summary&);

  /// Gives the value of each node that has one, without that of its children.
  std::function<void(const model::Process&, const GiveValue&)> measure{};

  std::function<std::optional<double>(const MetricValues&)> derive{};
};

const std::vector<Metric>& metrics();

std::map<model::NodeIndex, MetricValues> measure_nodes(const model::Process& process);

/// Each metric combines as its column says.
void combine(MetricValues& all, const MetricValues& more);

/// Adds a column for each metric, or for each that combines in one way.
void describe_metrics(Row& row, const Summary& summary, const MetricValues& values,
                      std::optional<Combine> only = std::nullopt);

}  // namespace quern::analysis
