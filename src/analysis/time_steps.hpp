// SPDX-License-Identifier: Apache-2.0
// Finds a program's steps from how often and when its kernels were called, with no help from
// regions or a trace.
#pragma once

#include <optional>
#include <vector>

#include "analysis/totals/subject.hpp"

namespace quern::analysis {

/// Of one process.
struct TimeSteps {
  struct Part {
    std::string_view label;
    std::string_view name;
    double calls = 0;  ///< these two are of one step, on average
    Seconds time{};
  };

  std::uint64_t count = 0;
  Seconds step{};           ///< the mean, without the first
  Seconds setup{};          ///< from the start of the process to the first step
  Seconds after{};          ///< from the last step to the end of the process
  std::vector<Part> parts;  ///< in the order of their last calls
};

/// Keeps the steps of the process that spent the longest in them. Of a job it sees only rank 0.
class StepFinder {
 public:
  /// `contexts` has an entry for each node.
  void add(const model::Process& process, const std::vector<Context>& contexts);

  /// Needs the subjects' final names.
  void finish(Summary& summary);

 private:
  std::optional<TimeSteps> steps_;
  std::vector<const Subject*> subjects_;  ///< of its parts
};

}  // namespace quern::analysis
