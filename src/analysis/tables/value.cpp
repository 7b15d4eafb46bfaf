// SPDX-License-Identifier: Apache-2.0
#include "analysis/tables/value.hpp"

namespace quern::analysis {

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

}  // namespace quern::analysis
