// SPDX-License-Identifier: Apache-2.0
// What the experiments of `quern causal` predict. "20% faster" means in 20% less time.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/statistics/estimates.hpp"
#include "analysis/summary.hpp"

namespace quern::analysis {

using format::PointKind;
using format::TargetKind;

using TargetKey = std::pair<TargetKind, std::string_view>;

/// One experiment, over all its ranks. Times are for one step.
struct Trial {
  TargetKind target_kind = TargetKind::none;
  std::string_view target;
  std::uint32_t percent = 0;
  bool is_in_step = false;
  std::uint64_t series = 0;  ///< those of one process or one job, which may be compared

  double steps = 0;
  Seconds real{};
  Seconds as_if{};  ///< in virtual time
  Seconds paused{};
  Seconds saved{};
  Seconds in_target{};  ///< on the rank with the most

  /// The same for each kernel and region that was a target of any experiment around this one.
  std::map<TargetKey, Seconds> in_targets;

  // The mean latencies, if anything departed.
  double departures = 0;
  Seconds real_latency{};
  Seconds latency_as_if{};
};

/// What an experiment says that a figure would become, from what.
struct BeforeAndAfter {
  Seconds before;
  Seconds after;
};

/// Of making one target faster by one percentage.
struct Effect {
  struct Observation {
    double steps;
    BeforeAndAfter step;
    double departures;
    std::optional<BeforeAndAfter> latency;
  };

  std::vector<Observation> observations;
  std::size_t sightings = 0;     ///< independent stretches of them in which the target ran
  std::optional<Estimate> gain;  ///< the part of a step's time that it saves
  std::optional<Estimate> latency_gain;

  /// An estimate that is vaguer than this is no answer.
  static constexpr double widest_margin = 0.05;
  [[nodiscard]] bool is_known() const { return gain && gain->margin <= widest_margin; }
};

struct Prediction {
  TargetKind kind;
  std::string_view label;
  std::string_view name;
  double share = 0;  ///< of a step that is spent in it, on the rank with the most

  /// By how much the steps of its experiments were shorter than all that were measured, as a part
  /// of those. If it is much, the experiments have missed some rare work.
  double missed = 0;

  /// Whether any experiment that times it tells its gain, whichever target that speeds up.
  bool follows_from_times = false;

  std::map<std::uint32_t, Effect> effects;  ///< by percentage
};

/// Something that could count the program's steps.
struct StepCounter {
  PointKind kind;
  std::string_view label;
  std::uint64_t visits = 0;     ///< in the process that had the most
  Seconds period{};             ///< at most
  Seconds time{};               ///< inside its calls, over all processes
  bool is_on_all_ranks = true;  ///< and about as often on each

  /// As opposed to one of the program's own progress points.
  [[nodiscard]] bool is_region_or_kernel() const { return kind >= PointKind::region; }
};

struct Causal {
  std::vector<StepCounter> counters;

  // The rest is of the latest progress point, if there has been an experiment.
  std::optional<std::pair<PointKind, std::string_view>> point;
  std::optional<std::string_view> latency_point;
  std::uint32_t percent = 0;  ///< that the predictions are ranked by
  std::uint64_t experiments = 0;
  std::uint64_t by_other_points = 0;  ///< experiments that are left out
  std::uint64_t cycle = 1;            ///< the steps that it takes for all costly work to come round
  std::optional<double> coverage;     ///< the part of the program's steps that experiments measured
  bool has_paused = false;            ///< and so changed the times of calls
  Seconds step{};
  Seconds latency{};
  std::vector<Prediction> predictions;  ///< the greatest gain first

  /// About how much longer the program must run for all to be known, if any is not.
  std::optional<Seconds> time_lacking;

  std::string obstacle;  ///< why there can be no more experiments, if that is known
};

/// Of the trials that left the program at its own pace. Zero if there are none.
Seconds mean_step(const std::vector<Trial>& trials);

/// The trials are in their order.
std::vector<Prediction> predict(const std::vector<Trial>& trials, std::uint64_t cycle);

}  // namespace quern::analysis
