// SPDX-License-Identifier: Apache-2.0
#include "export/own_costs.hpp"

#include "analysis/metrics.hpp"
#include "analysis/tables/declarations.hpp"

namespace quern::exports {

OwnCosts::OwnCosts(const analysis::Summary& summary)
    : summary_(summary), table_(analysis::Row::declare({}, [&](analysis::Row& row) {
        describe_own_cost(row, summary, {});
      })) {
  analysis::Cost all;
  for (const analysis::Path& path : summary.tree) analysis::combine(all.metrics, path.metrics);
  analysis::Row row(table_, 0);
  describe_own_cost(row, summary, all);
  for (std::size_t place = 0; place < table_.columns.size(); ++place) {
    if (row.values()[place].is_null()) continue;
    columns_.push_back(table_.columns[place]);
    places_.push_back(place);
  }
}

std::vector<double> OwnCosts::values_of(const analysis::Cost& cost) const {
  analysis::Row row(table_, 0);
  describe_own_cost(row, summary_, cost);
  std::vector<double> values;
  values.reserve(places_.size());
  for (const std::size_t place : places_) values.push_back(row.values()[place].number());
  return values;
}

}  // namespace quern::exports
