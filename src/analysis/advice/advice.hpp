// SPDX-License-Identifier: Apache-2.0
// What a summary suggests changing in the program.
#pragma once

#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

/// The best first.
std::vector<Advice> advise(const Summary& summary);

}  // namespace quern::analysis
