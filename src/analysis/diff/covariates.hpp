// SPDX-License-Identifier: Apache-2.0
// A kernel's covariates are the leaves whose times rise and fall with its own from one execution to
// the next. They feel the machine as it does, so they tell how much of its change is the machine's.
#pragma once

#include <optional>
#include <vector>

#include "analysis/diff/series.hpp"
#include "analysis/statistics/estimates.hpp"

namespace quern::analysis {

/// For each leaf that matters, the change in the logarithm of its mean call that its covariates do
/// not explain. Nothing where leaves or executions are too few.
std::vector<std::optional<Estimate>> beyond_covariates(const std::vector<TimedPair>& pairs);

}  // namespace quern::analysis
