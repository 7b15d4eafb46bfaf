// SPDX-License-Identifier: Apache-2.0
// What tables and exports are drawn from: a summary, and the run for what a summary does not keep.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/timeline/timeline.hpp"
#include "model/run.hpp"

namespace quern::analysis {

struct Source {
  const Summary& summary;
  const model::Run* run = nullptr;  ///< with it, the summary needs Detail::nodes

  /// Told how far a pass over the run has come. It may throw, to end the pass.
  std::function<void(std::string_view pass, double fraction)> progress{};
  std::function<void(const std::string&)> warn{};
};

using VisitProcess = std::function<void(const model::Process&, const Process&)>;

/// Reads the processes again, one at a time, by rank.
void for_each_process(const Source& source, const VisitProcess& visit);

/// The same, in the order of `entries`.
void for_each_process(const Source& source, const std::vector<const Process*>& entries,
                      const VisitProcess& visit);

/// Sends the run's traces to the sink.
void play_timeline(const Source& source, TimelineSink& sink);

}  // namespace quern::analysis
