// SPDX-License-Identifier: Apache-2.0
// The figures that add up over threads and over the tree, for formats that hold a value of each
// for every node.
#pragma once

#include <vector>

#include "analysis/tables/table.hpp"
#include "analysis/totals/breakdown.hpp"

namespace quern::exports {

class OwnCosts {
 public:
  explicit OwnCosts(const analysis::Summary& summary);

  /// Only those that the run has.
  [[nodiscard]] const std::vector<analysis::Column>& columns() const { return columns_; }

  /// One for each column.
  [[nodiscard]] std::vector<double> values_of(const analysis::Cost& cost) const;

 private:
  const analysis::Summary& summary_;
  analysis::Table table_;
  std::vector<analysis::Column> columns_;
  std::vector<std::size_t> places_;
};

}  // namespace quern::exports
