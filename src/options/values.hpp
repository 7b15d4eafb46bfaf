// SPDX-License-Identifier: Apache-2.0
// How the values of options are spelt. The launcher checks them, and the recorder reads them.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace quern::options {

/// Digits only, and at most nine of them.
constexpr std::optional<std::uint32_t> parse_number(std::string_view text) {
  if (text.empty() || text.size() > 9) return std::nullopt;
  std::uint32_t number = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = number * 10 + static_cast<std::uint32_t>(digit - '0');
  }
  return number;
}

/// Such as "2.5", "2.5s", "300ms", "10m" or "1h".
constexpr std::optional<std::chrono::microseconds> parse_time(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 5> units{
      {{"", 1'000'000}, {"s", 1'000'000}, {"ms", 1000}, {"m", 60'000'000}, {"h", 3'600'000'000}}};
  const std::string_view figure = text.substr(0, text.find_first_not_of("0123456789."));
  const std::size_t point = figure.find('.');
  const std::string_view decimals =
      point != std::string_view::npos ? figure.substr(point + 1) : "0";
  const auto whole = parse_number(figure.substr(0, point));
  const auto fraction = parse_number(decimals);
  std::int64_t scale = 1;
  for (std::size_t digit = 0; fraction && digit < decimals.size(); ++digit) scale *= 10;
  for (const auto& [name, size] : units) {
    if (whole && fraction && name == text.substr(figure.size()))
      return std::chrono::microseconds(*whole * size + *fraction * size / scale);
  }
  return std::nullopt;
}

/// Both ends belong to it.
template <typename Value>
struct Range {
  std::optional<Value> first;
  std::optional<Value> last;
};

/// "FIRST..LAST", where either may be left out.
template <typename Value>
constexpr std::optional<Range<Value>> parse_range(std::string_view text,
                                                  std::optional<Value> (*parse)(std::string_view)) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos || text == "..") return std::nullopt;
  const Range<Value> range{parse(text.substr(0, dots)), parse(text.substr(dots + 2))};
  const bool is_spelt_right = (range.first || dots == 0) && (range.last || dots + 2 == text.size());
  if (!is_spelt_right || (range.last && range.last < range.first)) return std::nullopt;
  return range;
}

struct RegionWindow {
  std::string_view name;
  Range<std::uint32_t> instances;  ///< counted from 1
};

/// "NAME:FIRST..LAST" or "NAME:INSTANCE". The name may hold colons.
constexpr std::optional<RegionWindow> parse_region_window(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto only = parse_number(text.substr(colon + 1));
  const auto range =
      only ? Range<std::uint32_t>{only, only} : parse_range(text.substr(colon + 1), parse_number);
  if (!range || range->first == 0U || range->last == 0U) return std::nullopt;
  return RegionWindow{text.substr(0, colon), *range};
}

}  // namespace quern::options
