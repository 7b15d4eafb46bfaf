// SPDX-License-Identifier: Apache-2.0
// One export: what every format is written from.
#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/timeline/timeline.hpp"
#include "model/run.hpp"

namespace quern::exports {

/// Why a format's library could not write. Other writing throws std::system_error.
struct WriteError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Job {
  const model::Run& run;
  const analysis::Summary& summary;  ///< with Detail::nodes
  std::string_view choice;           ///< of a table or a metric, for a format that holds only one
  std::filesystem::path path;        ///< to write

  /// Told how far a pass over the run has come. It may throw, to end the export.
  std::function<void(std::string_view pass, double fraction)> progress;
  std::function<void(const std::string&)> warn;
};

using VisitProcess = std::function<void(const model::Process&, const analysis::Process&)>;

/// Reads the processes again, one at a time, by rank.
void for_each_process(const Job& job, const VisitProcess& visit);

/// Sends the run's traces to the sink.
void play_timeline(const Job& job, analysis::TimelineSink& sink);

/// The command's program, without its folder. It names the root where a format needs one.
std::string_view program_of(const analysis::Summary& summary);

/// Rounded, and never negative.
std::int64_t nanoseconds(model::Seconds time);

}  // namespace quern::exports
