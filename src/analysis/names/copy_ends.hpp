// SPDX-License-Identifier: Apache-2.0
// The two ends of a deep copy, which its label holds as four fields.
#pragma once

#include <string_view>
#include <vector>

#include "model/process.hpp"

namespace quern::analysis {

struct CopyEnd {
  std::string_view space;
  std::string_view view;

  /// Whether it is a plain value, as in a fill or the reading of one element.
  [[nodiscard]] bool is_scalar() const { return view == "Scalar" || view == "(none)"; }
};

struct CopyEnds {
  CopyEnd from;
  CopyEnd to;
};

/// Fields that the label lacks are empty.
inline CopyEnds ends_of_copy(std::string_view label) {
  std::vector<std::string_view> fields = model::split_fields(label);
  fields.resize(4);
  return {{fields[0], fields[1]}, {fields[2], fields[3]}};
}

}  // namespace quern::analysis
