// SPDX-License-Identifier: Apache-2.0
#include "analysis/results/json_field.hpp"

#include <fmt/format.h>

#include <utility>

#include "model/error.hpp"

namespace quern::analysis {
namespace {

constexpr double greatest_amount = 1e30;  // so that sums and products stay finite
constexpr std::size_t longest_quotation = 60;
constexpr std::size_t longest_place = 200;

std::string place_of(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : parent + "." + key;
}

}  // namespace

// Only an error needs the place, so it is searched for and not kept.
std::string Field::place() const {
  std::vector<std::pair<const nlohmann::json*, std::string>> pending{{document_, ""}};
  while (!pending.empty()) {
    auto [parent, place] = std::move(pending.back());
    pending.pop_back();
    if (parent == value_) return place;
    if (!parent->is_structured() || place.size() > longest_place) continue;
    for (const auto& child : parent->items()) {
      pending.emplace_back(&child.value(), parent->is_array() ? place + "[" + child.key() + "]"
                                                              : place_of(place, child.key()));
    }
  }
  return "a value";
}

void Field::reject(std::string_view expected) const {
  const std::string found = value_->is_array()    ? "a list"
                            : value_->is_object() ? "an object"
                                                  : value_->dump().substr(0, longest_quotation);
  throw model::Error(fmt::format("{} should be {}, not {}", place(), expected, found));
}

std::optional<Field> Field::find(const std::string& key) const {
  if (!value_->is_object()) reject("an object");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return Field(*document_, *member);
}

Field Field::at(const std::string& key) const {
  if (auto member = find(key)) return *member;
  throw model::Error(fmt::format("{} is missing", place_of(place(), key)));
}

bool Field::is_null(const std::string& key) const { return !find(key) && value_->contains(key); }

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
  for (const nlohmann::json& item : *value_) all.push_back(Field(*document_, item));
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
