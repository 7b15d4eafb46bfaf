// SPDX-License-Identifier: Apache-2.0
// The JSON objects that both --json and the web pages are made of.
#pragma once

#include <ostream>

#include "analysis/diff/gate.hpp"
#include "analysis/scaling.hpp"
#include "analysis/tables/json.hpp"

namespace quern::report {

using analysis::Json;

inline constexpr int schema = 1;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename List, typename Convert>
Json array_of(const List& list, Convert convert) {
  Json array = Json::array();
  for (const auto& entry : list) array.push_back(convert(entry));
  return array;
}

Json json_of(const analysis::Comparison& comparison, const std::optional<analysis::Gate>& gate);
Json json_of(const std::optional<analysis::Efficiency>& efficiency);
Json json_of(const analysis::Scaling& scaling);
Json json_of(const analysis::Warning& warning);

/// Each entry of a list takes one line.
void write_json(std::ostream& stream, const Json& object);

}  // namespace quern::report
