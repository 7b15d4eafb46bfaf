// SPDX-License-Identifier: Apache-2.0
// Spreads independent pieces of work over a few threads.
#pragma once

#include <cstddef>
#include <functional>

namespace quern::analysis {

/// Calls `work` with each number from 0 to `count` - 1. If a call throws, so does this.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace quern::analysis
