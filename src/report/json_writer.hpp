// SPDX-License-Identifier: Apache-2.0
// What the parts of the JSON report are written with.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

#include "analysis/causal/causal.hpp"
#include "analysis/summary.hpp"

namespace quern::report {

using Json = nlohmann::ordered_json;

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

/// Ids count from 1, and 0 stands for no parent.
inline std::uint32_t id_of(std::optional<analysis::PathIndex> path) {
  return path ? static_cast<std::uint32_t>(*path) + 1 : 0;
}

/// Writes one member at a time, so that a report of a million rows is never in memory as JSON.
class ObjectWriter {
 public:
  explicit ObjectWriter(std::ostream& stream) : stream_(stream) {}

  void member(std::string_view key, const Json& value) { begin(key) << value; }

  /// `convert` returns null for an entry to leave out.
  template <typename Entry, typename Convert>
  void list(std::string_view key, const std::vector<Entry>& entries, Convert convert) {
    begin(key) << '[';
    bool is_empty = true;
    for (const Entry& entry : entries) {
      if (const Json value = convert(entry); !value.is_null())
        stream_ << (std::exchange(is_empty, false) ? "\n    " : ",\n    ") << value;
    }
    stream_ << (is_empty ? "]" : "\n  ]");
  }

  void end() { stream_ << "\n}\n"; }

 private:
  std::ostream& begin(std::string_view key) {
    return stream_ << std::exchange(separator_, ",") << "\n  \"" << key << "\": ";
  }

  std::ostream& stream_;
  const char* separator_ = "{";
};

Json describe_advice(const analysis::Advice& advice);
Json describe_durations(const analysis::Timing& timing);
Json describe_prediction(const analysis::Prediction& prediction);
Json describe_efficiency(const std::optional<analysis::Efficiency>& efficiency);
Json describe_split(const analysis::Split& split);
Json describe_warning(const analysis::Warning& warning);
void write_samples(ObjectWriter& writer, const analysis::Summary& summary);
void write_predictions(ObjectWriter& writer, const analysis::Summary& summary);

}  // namespace quern::report
