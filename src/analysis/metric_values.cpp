// SPDX-License-Identifier: Apache-2.0
// Measures, combines and lists the metrics, knowing none of them by name.
#include <algorithm>

#include "analysis/metrics.hpp"
#include "analysis/tables/table.hpp"

namespace quern::analysis {
namespace {

void combine_one(MetricValues& all, std::size_t index, double value) {
  all.resize(metrics().size());
  const Combine how = metrics()[index].column.combine;
  std::optional<double>& held = all[index];
  held = !held                      ? value
         : how == Combine::least    ? std::min(*held, value)
         : how == Combine::greatest ? std::max(*held, value)
                                    : *held + value;
}

}  // namespace

std::map<model::NodeIndex, MetricValues> measure_nodes(const model::Process& process) {
  std::map<model::NodeIndex, MetricValues> nodes;
  for (std::size_t index = 0; index < metrics().size(); ++index) {
    if (const auto& measure = metrics()[index].measure)
      measure(process,
              [&](model::NodeIndex node, double value) { combine_one(nodes[node], index, value); });
  }
  return nodes;
}

void combine(MetricValues& all, const MetricValues& more) {
  for (std::size_t index = 0; index < more.size(); ++index) {
    if (const std::optional<double>& value = more[index]) combine_one(all, index, *value);
  }
}

void describe_metrics(Row& row, const Summary& summary, const MetricValues& values,
                      std::optional<Combine> only) {
  for (std::size_t index = 0; index < metrics().size(); ++index) {
    const Metric& metric = metrics()[index];
    if (only && metric.column.combine != only) continue;
    const std::optional<double> value = values.empty()  ? std::nullopt
                                        : metric.derive ? metric.derive(values)
                                                        : values[index];
    row.add_if(metric.is_recorded(summary), [&] {
      row.add(metric.column, value && metric.column.is_whole()
                                 ? Value(static_cast<std::int64_t>(std::clamp(*value, 0.0, 9e18)))
                                 : Value(value));
    });
  }
}

}  // namespace quern::analysis
