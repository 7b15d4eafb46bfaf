// SPDX-License-Identifier: Apache-2.0
// The values of --vary, and the settings that they make together.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/diff/race.hpp"

namespace quern::cli {

class Variations {
 public:
  /// Takes NAME=A,B, in which a backslash protects a comma. Throws BadValue.
  void add(const std::string& text);

  [[nodiscard]] bool empty() const { return variables_.empty(); }

  /// Every combination, beginning with each variable's first value. Throws if they are too few or
  /// too many.
  [[nodiscard]] std::vector<analysis::Setting> settings() const;

 private:
  std::vector<std::pair<std::string, std::vector<std::string>>> variables_;
};

}  // namespace quern::cli
