// SPDX-License-Identifier: Apache-2.0
// Adds processes' memory spaces to a summary, and charges Kokkos' work on a View to that View.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

class MemoryTotals {
 public:
  explicit MemoryTotals(Summary& summary) : summary_(summary) {}

  void add(const model::Process& process);

  /// Needs the summary's kernels and copies.
  void finish();

 private:
  struct Account {
    Space space;
    std::map<std::string_view, View> views;
    std::vector<View*> views_of_largest;  ///< those of the process with the highest peak so far
  };

  View* find_view(std::string_view space, std::string_view label);
  View* view_set_up_by(const Kernel& kernel);

  Summary& summary_;
  std::map<std::string_view, Account> accounts_;
};

}  // namespace quern::analysis
