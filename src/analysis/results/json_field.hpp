// SPDX-License-Identifier: Apache-2.0
// Reads JSON that people keep, move between systems and edit. Each Error names the place.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::analysis {

/// A value that knows its place in its document, which must outlive it.
class Field {
 public:
  explicit Field(const nlohmann::json& document) : Field(document, document) {}

  /// Nothing if the member is missing or null.
  [[nodiscard]] std::optional<Field> find(const std::string& key) const;
  [[nodiscard]] Field at(const std::string& key) const;
  [[nodiscard]] bool is_null(const std::string& key) const;  ///< and not missing
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] std::vector<Field> items() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] double amount() const;  ///< a number that is not negative
  [[nodiscard]] bool truth() const;

  /// These take a missing member for an empty one.
  [[nodiscard]] std::vector<Field> items_of(const std::string& key) const;
  [[nodiscard]] std::string text_of(const std::string& key) const;  ///< a number's too

  [[noreturn]] void reject(std::string_view expected) const;

 private:
  Field(const nlohmann::json& document, const nlohmann::json& value)
      : document_(&document), value_(&value) {}

  [[nodiscard]] std::string place() const;

  const nlohmann::json* document_;
  const nlohmann::json* value_;
};

}  // namespace quern::analysis
