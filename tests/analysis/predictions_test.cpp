// SPDX-License-Identifier: Apache-2.0
// Experiments on a model of molecular dynamics. Each step has 16 ms of "force", and every twentieth
// has 80 ms of "rebuild" too, so they take four fifths and one fifth of the time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/causal/causal.hpp"
#include "analysis/causal/cycle.hpp"

namespace quern::analysis {
namespace {

using namespace std::chrono_literals;

enum class Seen : std::uint8_t { in_every_experiment, only_as_target, in_step };

struct Dynamics {
  Seen seen;
  std::vector<Trial> trials{};
  std::uint64_t step = 1;

  // An empty target makes a control.
  void run(std::uint64_t steps, std::string_view target, std::uint32_t percent) {
    const std::uint64_t rebuilds = (step + steps - 1) / 20 - (step - 1) / 20;
    step += steps;
    Trial& trial = trials.emplace_back();
    trial.steps = static_cast<double>(steps);
    const Seconds rebuild = 80ms * static_cast<double>(rebuilds) / trial.steps;
    const Seconds force = 16ms;
    const TargetKind kind =
        seen == Seen::only_as_target ? TargetKind::function : TargetKind::kernel;
    trial.target_kind = target.empty() ? TargetKind::none : kind;
    trial.target = target;
    trial.percent = percent;
    trial.is_in_step = seen == Seen::in_step;
    if (!target.empty()) trial.in_target = target == "force" ? force : rebuild;
    if (kind == TargetKind::kernel)
      trial.in_targets = {{{kind, "force"}, force}, {{kind, "rebuild"}, rebuild}};
    const double part = percent / 100.0;
    trial.as_if = force + rebuild - part * trial.in_target;
    trial.real = trial.is_in_step ? trial.as_if / (1 - part) : force + rebuild;
    trial.saved = trial.real - trial.as_if;
    trial.paused = trial.real - (force + rebuild);
  }

  void run_rounds(int rounds, std::uint64_t steps, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<std::pair<std::string_view, std::uint32_t>> round{
        {"force", 50}, {"rebuild", 50}, {"", 0}};
    if (seen == Seen::in_step) round.emplace_back("", 50);
    while (rounds-- > 0) {
      std::shuffle(round.begin(), round.end(), random);
      for (const auto& [target, percent] : round) run(steps, target, percent);
    }
  }
};

double true_gain(const Prediction& prediction) { return prediction.label == "force" ? 0.4 : 0.1; }

TEST(Predictions, ExperimentsOfWholeCyclesAreExactWhateverShortOnesCameBefore) {
  for (const Seen seen : {Seen::only_as_target, Seen::in_step}) {
    Dynamics dynamics{seen};
    dynamics.run_rounds(5, 3, 1);
    dynamics.run_rounds(12, 20, 2);
    const std::vector<Prediction> predictions = predict(dynamics.trials, 20);
    ASSERT_EQ(predictions.size(), 2U);
    for (const Prediction& prediction : predictions) {
      const Effect& effect = prediction.effects.at(50);
      ASSERT_TRUE(effect.is_known());
      EXPECT_NEAR(effect.gain->value, true_gain(prediction), 1e-9);
    }
  }
}

TEST(Predictions, InOneChainEveryExperimentTellsOfEveryKernelAndSpeedUp) {
  Dynamics dynamics{Seen::in_every_experiment};
  dynamics.run(20, "force", 50);
  dynamics.run(20, "rebuild", 20);
  for (int control = 0; control < 3; ++control) dynamics.run(20, "", 0);
  for (const Prediction& prediction : predict(dynamics.trials, 20)) {
    ASSERT_TRUE(prediction.effects.at(20).is_known() && prediction.effects.at(50).is_known());
    EXPECT_NEAR(prediction.effects.at(50).gain->value, true_gain(prediction), 1e-9);
    EXPECT_NEAR(prediction.effects.at(20).gain->value, 0.4 * true_gain(prediction), 1e-9);
  }
}

TEST(Predictions, ExperimentsThatMissTheRareKernelKnowNothingOfEither) {
  Dynamics dynamics{Seen::in_every_experiment};
  dynamics.run_rounds(6, 1, 1);
  const std::vector<Prediction> predictions = predict(dynamics.trials, 20);
  ASSERT_EQ(predictions.size(), 2U);
  for (const Prediction& prediction : predictions) EXPECT_FALSE(prediction.effects.at(50).gain);
}

// A cycle of one is what work without a label leaves.
TEST(Predictions, ShortExperimentsAreSeldomSureOfAWrongFigure) {
  for (const Seen seen : {Seen::in_every_experiment, Seen::only_as_target, Seen::in_step}) {
    for (const std::uint64_t cycle : {1U, 20U}) {
      int wrong = 0;
      for (unsigned seed = 0; seed < 100; ++seed) {
        Dynamics dynamics{seen};
        dynamics.run_rounds(5 + static_cast<int>(seed) / 2, 3, seed);
        for (const Prediction& prediction : predict(dynamics.trials, cycle)) {
          const Effect& effect = prediction.effects.at(50);
          const bool is_wrong =
              effect.is_known() &&
              std::abs(effect.gain->value - true_gain(prediction)) > effect.gain->margin + 0.01;
          wrong += is_wrong ? 1 : 0;
        }
      }
      EXPECT_LE(wrong, 10) << "of 200, with a cycle of " << cycle;  // intervals are at 95%
    }
  }
}

TEST(Cycle, HoldsAllCostlyWork) {
  EXPECT_EQ(cycle_of({}), 1U);
  EXPECT_EQ(cycle_of({{1, 0.7}, {0, 0.2}}), 1U);
  EXPECT_EQ(cycle_of({{1, 0.7}, {10, 0.1}, {20, 0.2}}), 20U);
  EXPECT_EQ(cycle_of({{20, 0.2}, {50, 0.1}}), 100U);
  EXPECT_EQ(cycle_of({{7, 0.2}, {50, 0.1}}), 50U);
}

TEST(Cycle, IgnoresRareWorkOnlyWhileAllOfItIsNegligible) {
  EXPECT_EQ(cycle_of({{20, 0.2}, {1000, 0.004}}), 20U);
  EXPECT_EQ(cycle_of({{20, 0.2}, {1000, 0.004}, {1000, 0.004}, {1000, 0.004}}), 1000U);
}

}  // namespace
}  // namespace quern::analysis
