// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/results/json_field.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"

namespace quern::analysis {
namespace {

constexpr double greatest_amount = 1e30;  // so that sums and products stay finite
constexpr std::size_t longest_quotation = 60;

// Outside its strings JSON is ASCII, and within them any other unit may be escaped.
std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[is_big_endian ? at : at + 1]);
    const unsigned low = static_cast<unsigned char>(bytes[is_big_endian ? at + 1 : at]);
    text += high == 0 && low < 0x80 ? std::string(1, static_cast<char>(low))
                                    : fmt::format("\\u{:02x}{:02x}", high, low);
  }
  return text;
}

void make_non_numbers_null(std::string& text) {
  std::string mended;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t length = is_in_string && text[at] == '\\' ? 2 : 1;
    std::string_view piece = std::string_view(text).substr(at, length);
    is_in_string = is_in_string != (piece == "\"");
    for (const std::string_view word : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
      if (is_in_string || text[at] != word[0] || text.compare(at, word.size(), word) != 0) continue;
      length = word.size();
      piece = "null";
    }
    mended += piece;
    at += length;
  }
  text = std::move(mended);
}

}  // namespace

nlohmann::json parse_as_saved(std::string text) try {
  const std::string mark = text.substr(0, 2);
  if (mark == "\xFF\xFE" || mark == "\xFE\xFF") text = from_utf16(text, mark == "\xFE\xFF");
  if (text.empty()) throw model::Error("it is empty");
  make_non_numbers_null(text);
  return nlohmann::json::parse(text);
} catch (const nlohmann::json::exception& error) {
  const std::string_view reason = error.what();
  throw model::Error(std::string(reason.substr(reason.find(' ') + 1, 200)));
}

std::string Field::place_of(const std::string& key) const {
  return place_.empty() ? key : place_ + "." + key;
}

void Field::reject(std::string_view expected) const {
  const std::string found = value_->is_array()    ? "a list"
                            : value_->is_object() ? "an object"
                                                  : value_->dump().substr(0, longest_quotation);
  throw model::Error(fmt::format("{} should be {}, not {}", place_, expected, found));
}

std::optional<Field> Field::find(const std::string& key) const {
  if (!value_->is_object()) reject("an object");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return Field(*member, place_of(key));
}

Field Field::at(const std::string& key) const {
  if (auto member = find(key)) return std::move(*member);
  throw model::Error(fmt::format("{} is missing", place_of(key)));
}

std::vector<std::string> Field::keys() const {
  if (!value_->is_object()) reject("an object");
  std::vector<std::string> all;
  all.reserve(value_->size());
  for (const auto& member : value_->items()) all.push_back(member.key());
  return all;
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) reject("a list");
  std::vector<Field> all;
  all.reserve(value_->size());
  for (const nlohmann::json& item : *value_)
    all.emplace_back(item, fmt::format("{}[{}]", place_, all.size()));
  return all;
}

std::string Field::text() const {
  if (!value_->is_string()) reject("text");
  return value_->get<std::string>();
}

double Field::amount() const {
  const double number = value_->is_number() ? value_->get<double>() : -1;
  if (number < 0 || number > greatest_amount) reject("a number from 0 to 1e30");
  return number;
}

bool Field::truth() const {
  if (!value_->is_boolean()) reject("true or false");
  return value_->get<bool>();
}

std::vector<Field> Field::items_of(const std::string& key) const {
  const auto member = find(key);
  return member ? member->items() : std::vector<Field>{};
}

std::string Field::text_of(const std::string& key) const {
  const auto member = find(key);
  if (!member) return {};
  return member->value_->is_number() ? fmt::format("{}", member->amount()) : member->text();
}

}  // namespace quern::analysis
