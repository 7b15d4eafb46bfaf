// SPDX-License-Identifier: Apache-2.0
// Adds processes' progress points and experiments to a summary.
#pragma once

#include <map>
#include <tuple>

#include "analysis/causal/causal.hpp"
#include "analysis/causal/cycle.hpp"

namespace quern::analysis {

class ExperimentTotals {
 public:
  explicit ExperimentTotals(Summary& summary) : summary_(summary) {}

  void add(const model::Process& process);

  /// Needs the summary's tree and its wall time.
  void finish();

 private:
  using Point = std::pair<PointKind, std::string_view>;

  /// A job's experiments are told by their execution and job, and a process's by its pid too.
  using Series = std::tuple<std::uint32_t, std::string_view, std::int32_t>;

  struct Gathered {
    Point point;
    std::optional<std::string_view> latency;
    std::uint32_t first_percent = 0;
    std::uint32_t ranks = 0;
    std::uint32_t expected_ranks = 1;
    Trial sum;
  };

  /// Of one execution's ranks.
  struct Visits {
    std::uint64_t least = UINT64_MAX;
    std::uint64_t most = 0;
    std::uint32_t ranks = 0;
  };

  struct ExecutionVisits {
    std::uint32_t ranks = 0;
    std::map<Point, Visits> by_point;
  };

  void add_counters(const model::Process& process);
  void add_recurrences(const model::Process& process, const std::map<Point, Seconds>& times);
  void add_experiment(const model::Process& process, const model::Experiment& experiment);
  void note_modules(const model::Process& process);
  void list_counters();
  std::vector<Trial> list_trials();
  void rank_predictions();
  void describe_steps(const std::vector<Trial>& trials);

  Summary& summary_;
  std::map<std::string, std::string, std::less<>> build_ids_;
  std::string changed_module_;
  std::map<Point, std::uint64_t> progress_;
  std::map<Point, StepCounter> counters_;
  std::map<Point, std::map<Point, Rhythm>> rhythms_;  ///< by what counts the steps
  std::map<Point, std::map<std::uint32_t, std::uint64_t>> visits_by_execution_;
  std::map<std::uint32_t, ExecutionVisits> by_execution_;
  std::map<std::tuple<Series, std::uint32_t, std::uint64_t>, Gathered> gathered_;
};

}  // namespace quern::analysis
