// SPDX-License-Identifier: Apache-2.0
// Finds the steps that anybody would see in a chart. Ranks cannot show one within a few results,
// however large it is.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/history/history.hpp"

namespace quern::analysis {

/// The first point after each, in order. Every level has `least_of_a_level` points or more.
std::vector<std::size_t> find_plain_steps(const Points& points);

}  // namespace quern::analysis
