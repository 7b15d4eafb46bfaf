// SPDX-License-Identifier: Apache-2.0
#include "analysis/metrics.hpp"

namespace quern::analysis {

const std::vector<Metric>& metrics() {
  static const std::vector<Metric> all;
  return all;
}

}  // namespace quern::analysis
