// SPDX-License-Identifier: Apache-2.0
// Rows as the objects of the JSON report. The report, the web page and comparisons all use these.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "analysis/summary.hpp"
#include "analysis/tables/table.hpp"

namespace quern::analysis {

using Json = nlohmann::ordered_json;

Json json_of(const Value& value);
Json json_of(const Row& row);

/// All of a table's rows, in the shape that its heading names.
Json json_of(const Table& table, const Summary& summary);

/// The object of the columns that `describe` adds.
Json json_of_columns(const std::function<void(Row&)>& describe);

}  // namespace quern::analysis
