// SPDX-License-Identifier: Apache-2.0
// One line of CSV, by RFC 4180.
#pragma once

#include <vector>

#include "analysis/tables/value.hpp"
#include "export/output.hpp"

namespace quern::exports {

void write_csv_line(Output& output, const std::vector<analysis::Value>& values);

}  // namespace quern::exports
