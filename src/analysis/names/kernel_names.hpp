// SPDX-License-Identifier: Apache-2.0
// Says what a kernel is, from its label.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/summary.hpp"

namespace quern::analysis {

struct KernelName {
  std::string name;
  Origin origin = Origin::user;
  std::optional<std::string_view> view;  ///< a part of the label
};

/// `is_known_type` says that the launch has shown the label to be its functor's type.
KernelName name_kernel(std::string_view label, bool is_known_type = false);

/// A View's label in quotes, or a word for its absence.
std::string quote_view(std::string_view label);

}  // namespace quern::analysis
