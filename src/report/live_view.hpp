// SPDX-License-Identifier: Apache-2.0
// One look at a running job, as `quern top` shows it.
#pragma once

#include <cstddef>

#include "analysis/live.hpp"
#include "report/printer.hpp"

namespace quern::report {

/// `rows` is for each list, or zero for all.
void draw_live(Printer& out, const analysis::Live& live, std::size_t rows);

}  // namespace quern::report
