// SPDX-License-Identifier: Apache-2.0
// What the recorder is told: the value of an option, or a plan of experiments.
#include "format/plan.hpp"
#include "options/options.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz_settings(std::string_view input) {
  for (const options::Option* option : options::all) options::accepts(*option, input);
  if (const auto time = options::parse_time(input)) require(time->count() >= 0);
  const std::optional<format::Plan> plan = format::decode_plan(input);
  if (!plan) return;
  require(format::decode_plan(format::encode(*plan)).has_value());
  if (plan->targets.empty()) return;
  const format::Trial trial = format::trial_of(*plan, 1, plan->serial);
  require(trial.target.value_or(0) < plan->targets.size() && trial.percent <= format::max_percent);
}
