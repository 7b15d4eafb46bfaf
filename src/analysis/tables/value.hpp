// SPDX-License-Identifier: Apache-2.0
// One cell of a table.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace quern::analysis {

/// Text is any bytes. Unless it is moved in, it must outlive the value.
class Value {
 public:
  struct Null {};
  struct Absent {};  ///< a null that stands for its whole group of columns: see Row::add_if
  using Item = std::variant<std::int64_t, std::string>;
  using List = std::vector<Item>;

  // NOLINTBEGIN(google-explicit-constructor): a figure converts to its cell
  Value() = default;
  Value(Absent absent) : held_(absent) {}
  Value(bool flag) : held_(flag) {}
  Value(double number) : held_(number) {}
  Value(std::uint64_t number)
      : held_(static_cast<std::int64_t>(std::min<std::uint64_t>(number, INT64_MAX))) {}
  Value(std::int64_t number) : held_(number) {}
  Value(std::uint32_t number) : held_(std::int64_t{number}) {}
  Value(std::int32_t number) : held_(std::int64_t{number}) {}
  Value(std::chrono::duration<double> time) : held_(time.count()) {}
  Value(std::chrono::nanoseconds time) : held_(std::int64_t{time.count()}) {}
  Value(const char* text) : held_(std::string_view(text)) {}
  Value(std::string_view text) : held_(text) {}
  Value(const std::string& text) : held_(std::string_view(text)) {}
  Value(std::string&& text) : held_(std::move(text)) {}
  Value(List list) : held_(std::move(list)) {}
  template <typename Other>
  Value(const std::optional<Other>& other) : Value(other ? Value(*other) : Value()) {}
  // NOLINTEND(google-explicit-constructor)

  // Inlined for each of hundreds of columns, these would double the time to compile the tables.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  /// Of texts, or of whole numbers.
  template <typename Range>
  static Value list_of(const Range& range) {
    List list;
    list.reserve(range.size());
    for (const auto& item : range) {
      if constexpr (std::is_convertible_v<decltype(item), std::string_view>) {
        list.emplace_back(std::string(item));
      } else {
        list.emplace_back(static_cast<std::int64_t>(item));
      }
    }
    return list;
  }

  [[nodiscard]] bool is_absent() const { return std::holds_alternative<Absent>(held_); }
  [[nodiscard]] bool is_null() const { return is_absent() || std::holds_alternative<Null>(held_); }

  /// The visitor gets Null, bool, std::int64_t, double, std::string_view or a List.
  template <typename Visitor>
  auto visit(const Visitor& visitor) const {
    return std::visit(
        [&](const auto& held) {
          using Held = std::decay_t<decltype(held)>;
          if constexpr (std::is_same_v<Held, Absent>) {
            return visitor(Null{});
          } else if constexpr (std::is_same_v<Held, std::string>) {
            return visitor(std::string_view(held));
          } else {
            return visitor(held);
          }
        },
        held_);
  }

  /// Zero unless it is a number.
  [[nodiscard]] double number() const {
    if (const auto* whole = std::get_if<std::int64_t>(&held_)) return static_cast<double>(*whole);
    const auto* real = std::get_if<double>(&held_);
    return real != nullptr ? *real : 0;
  }

 private:
  std::variant<Null, Absent, bool, std::int64_t, double, std::string_view, std::string, List> held_;
};

}  // namespace quern::analysis
