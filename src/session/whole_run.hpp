// SPDX-License-Identifier: Apache-2.0
// The analyses of a trace that need all ranks and regions, whichever of them are to be shown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/waits/what_if.hpp"
#include "model/run.hpp"

namespace quern::session {

/// Each function takes the summary of what is shown.
class WholeRun {
 public:
  explicit WholeRun(const model::Run& shown) : shown_(shown), whole_(shown) {
    whole_.only_ranks.reset();
  }

  /// Shares the work with the other ranks of this process's job, unless `alone`. Returns whether
  /// this process is the one to show the result.
  bool add_waits(analysis::Summary& summary, bool alone);

  void add_what_if(analysis::Summary& summary, const std::vector<analysis::Speedup>& speedups);

  /// The web page. `summary` needs Detail::nodes.
  std::string page_of(const analysis::Summary& summary);

 private:
  const analysis::Summary& whole_summary();

  model::Run shown_;
  model::Run whole_;
  std::optional<analysis::Summary> whole_summary_;
};

}  // namespace quern::session
