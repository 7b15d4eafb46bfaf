// SPDX-License-Identifier: Apache-2.0
// The two kinds of JSON that hold results. Both throw Error.
#pragma once

#include "analysis/results/json_field.hpp"
#include "analysis/results/results.hpp"

namespace quern::analysis {

Results results_from_report(const Field& report);
Results results_from_benchmarks(const Field& document);

}  // namespace quern::analysis
