// SPDX-License-Identifier: Apache-2.0
// Parses JSON as shells, editors and older versions of Google Benchmark leave it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace quern::analysis {

/// Allows a byte-order mark, UTF-16, a benchmark's own output before and after its results, and the
/// bare backslashes of a Windows path. Every spelling of NaN and infinity becomes null. Parts of a
/// report that no comparison reads may be left out. Throws model::Error.
nlohmann::json parse_as_saved(std::string text);

}  // namespace quern::analysis
