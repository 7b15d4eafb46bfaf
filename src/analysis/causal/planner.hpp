// SPDX-License-Identifier: Apache-2.0
// Decides from a run so far what `quern causal` should try next.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/causal/causal.hpp"
#include "format/plan.hpp"

namespace quern::analysis {

struct Wishes {
  std::optional<std::string> progress;
  std::vector<std::string> targets;  ///< by name; with none, the costliest of `kinds`
  std::set<TargetKind> kinds;        ///< with none, whichever suit the program
  std::optional<std::vector<std::uint8_t>> percents;
  double margin = 0.01;  ///< at which an interval is tight
};

struct Proposal {
  /// Its targets are those that most need more experiments. If none does, it has them all, since
  /// the rest of an execution may differ from its start. Functions and lines lack their code.
  std::optional<format::Plan> plan;

  std::string obstacle;          ///< if there is no plan: what is missing, and what to do
  std::size_t open_targets = 0;  ///< that need more experiments
};

/// Takes what was left unsaid from the experiments that a run already has, so that new ones add to
/// them.
void carry_over(const Causal& earlier, Wishes& wishes);

Proposal propose(const Summary& summary, const Wishes& wishes);

}  // namespace quern::analysis
