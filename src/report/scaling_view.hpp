// SPDX-License-Identifier: Apache-2.0
// Runs of several sizes side by side.
#pragma once

#include "analysis/scaling.hpp"
#include "report/views.hpp"

namespace quern::report {

void draw_scaling(Printer& out, const analysis::Scaling& scaling, const ViewOptions& options);

}  // namespace quern::report
