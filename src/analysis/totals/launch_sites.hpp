// SPDX-License-Identifier: Apache-2.0
// Gives each kernel the places in the source from which it was launched.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/names/code_names.hpp"
#include "analysis/totals/subject.hpp"

namespace quern::analysis {

class LaunchSiteTotals {
 public:
  LaunchSiteTotals(model::Symbols& symbols, Labels& labels)
      : symbols_(symbols), labels_(labels), names_(symbols, labels) {}

  /// Adds to the subjects in `contexts`, which has an entry for each node.
  void add(const model::Process& process, const std::vector<Context>& contexts);

 private:
  /// What one return address is.
  struct Caller {
    const Code* site = nullptr;
    bool is_known = true;  ///< if not, it may have been the site
  };
  using Callers = std::unordered_map<std::uint32_t, Caller>;

  Caller name(const model::Module& module, std::uint32_t address);
  bool shows_label_as_type(const model::Process& process, const model::Launch& launch);

  model::Symbols& symbols_;
  Labels& labels_;
  CodeNames names_;
  std::map<std::string, Callers> callers_;  ///< by the key of the module
};

}  // namespace quern::analysis
