// SPDX-License-Identifier: Apache-2.0
// The declaration of one figure. Every output takes its name, unit and meaning from here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace quern::analysis {

enum class Unit : std::uint8_t {
  text,
  flag,
  list,
  id,  ///< a whole number that names something
  count,
  bytes,
  nanoseconds,
  seconds,
  share,  ///< a fraction of some whole
  number,
};

/// How a figure combines over threads, ranks and executions.
enum class Combine : std::uint8_t {
  none,
  sum,
  least,
  greatest,
  pooled,   ///< it is taken from the calls of all of them together
  derived,  ///< from other figures, once those are combined
};

enum class More : std::uint8_t { neutral, worse, better };

struct Column {
  std::string_view name;
  Unit unit;
  Combine combine;
  More more;
  std::string_view meaning;

  /// Its key in the JSON report, with a dot after the key of an object that holds it. Empty if the
  /// report leaves it out.
  std::string_view json = name;

  std::string_view title{};  ///< see title_of

  [[nodiscard]] constexpr Column in_json(std::string_view key) const {
    return {name, unit, combine, more, meaning, key, title};
  }
  [[nodiscard]] constexpr Column not_in_json() const { return in_json({}); }
  [[nodiscard]] constexpr Column titled(std::string_view words) const {
    return {name, unit, combine, more, meaning, json, words};
  }

  [[nodiscard]] constexpr bool is_whole() const {
    return unit >= Unit::id && unit <= Unit::nanoseconds;
  }
};

/// For people: its title, or else its name in words and without its unit.
std::string title_of(const Column& column);

std::string_view name_of(Unit unit);
std::string_view name_of(Combine combine);
std::string_view name_of(More more);

/// The usual kinds of column.
namespace column {

/// It describes its row, and is never combined.
constexpr Column detail(std::string_view name, Unit unit, std::string_view meaning) {
  return {name, unit, Combine::none, More::neutral, meaning};
}
constexpr Column text(std::string_view name, std::string_view meaning) {
  return detail(name, Unit::text, meaning);
}
constexpr Column id(std::string_view name, std::string_view meaning) {
  return detail(name, Unit::id, meaning);
}
constexpr Column flag(std::string_view name, std::string_view meaning) {
  return detail(name, Unit::flag, meaning);
}

constexpr Column sum(std::string_view name, Unit unit, std::string_view meaning) {
  return {name, unit, Combine::sum, More::neutral, meaning};
}

/// More of it is worse.
constexpr Column cost(std::string_view name, Unit unit, std::string_view meaning,
                      Combine combine = Combine::sum) {
  return {name, unit, combine, More::worse, meaning};
}
constexpr Column time(std::string_view name, std::string_view meaning,
                      Combine combine = Combine::sum) {
  return cost(name, Unit::seconds, meaning, combine);
}

constexpr Column derived(std::string_view name, Unit unit, More more, std::string_view meaning) {
  return {name, unit, Combine::derived, more, meaning};
}

}  // namespace column
}  // namespace quern::analysis
