// SPDX-License-Identifier: Apache-2.0
// Steers the executions of `quern causal`: reads the run so far, and gives the processes a new
// plan.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "analysis/causal/planner.hpp"
#include "launch/launch.hpp"
#include "symbols/binary.hpp"

namespace quern::session {

class Experimenter : public launch::Supervisor {
 public:
  Experimenter(analysis::Wishes wishes, std::chrono::nanoseconds budget, bool quiet)
      : wishes_(std::move(wishes)), budget_(budget), quiet_(quiet) {}

  /// Takes the plan away.
  ~Experimenter() override;

  Experimenter(const Experimenter&) = delete;
  Experimenter& operator=(const Experimenter&) = delete;

  bool wants_execution(const std::filesystem::path& run) override;
  [[nodiscard]] Moment next_look() const override { return next_look_; }
  void look() override;

  /// Why no more experiments could be made. Empty if they were not needed, or the time ran out.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  void revise_plan();
  void publish(format::Plan plan);
  void show_progress();

  analysis::Wishes wishes_;
  std::chrono::nanoseconds budget_;
  bool quiet_;
  std::filesystem::path run_;
  std::shared_ptr<symbols::Binaries> binaries_ = std::make_shared<symbols::Binaries>();

  Moment began_;
  Moment execution_began_;  ///< zero before the first
  Moment next_look_;        ///< the maximum once the budget is spent
  Moment shown_at_;         ///< of the latest line of progress
  std::uint32_t executions_ = 0;

  std::string obstacle_;
  std::optional<format::Plan> plan_;
  std::size_t open_targets_ = 0;
  std::uint64_t experiments_ = 0;
  std::optional<std::uint64_t> experiments_before_;  ///< this execution, if it began with a plan
};

}  // namespace quern::session
