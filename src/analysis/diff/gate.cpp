// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quern::analysis {
namespace {

// On a shared machine a few kernels are always in doubt, which is said but does not close the gate.
// Doubt closes it where it is wide and covers most of the time, or covers a glaring change. Both
// are fractions beyond the limit.
constexpr double wide_doubt = 0.15;
constexpr double glaring_change = 0.45;

// A kernel that is seldom called is waited for only with more than this share of the time.
constexpr double large_share = 0.1;

// An estimate that only grazes the limit is as likely to be under it.
bool is_clearly_over(const Comparison::Change& change, double allowed) {
  return *change.ratio - (*change.ratio - change.interval->low) / 5 > allowed;
}

std::string how_to_get_more(const Comparison& comparison) {
  if (comparison.interleaved) return "Raise --budget.";
  const std::size_t had = std::min(comparison.base.executions, comparison.next.executions);
  const std::size_t wanted = std::max<std::size_t>(2 * had, 7);
  if (!comparison.is_of_benchmarks)
    return fmt::format(
        "Record both with quern run --repeat {0} (REPEAT {0} in CMake), or use quern diff --run.",
        wanted);
  return fmt::format("Run both with --benchmark_repetitions={}, and no Repetitions() in the code.",
                     wanted);
}

std::optional<std::string> too_much_doubt(const Comparison& comparison, const Gate& gate) {
  const double allowed = 1 + gate.limit.slowdown;
  double all_time = 0;
  double blind_time = 0;
  for (const Comparison::Change& change : comparison.changes)
    all_time += change.is_leaf() && change.ratio ? change.share : 0;
  for (const Comparison::Change* change : gate.in_doubt) {
    if (!change->interval || change->ratio > allowed + glaring_change || gate.limit.is_strict)
      return fmt::format("It is not clear whether \"{}\" is within the limit.", change->name);
    if (change->is_leaf() && change->interval->high > allowed + wide_doubt)
      blind_time += change->share;
  }
  if (blind_time > 0.75 * all_time) return "Most of the time is too noisy to judge.";
  if (!comparison.is_shared_firm &&
      comparison.shared_ratio > allowed + (gate.limit.is_strict ? 0 : glaring_change))
    return "It is not clear whether the code or the machine slowed everything down.";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> lack_of_data(const Comparison& comparison) {
  for (const auto& [side, name] :
       {std::pair{&comparison.base, "base"}, {&comparison.next, "new side"}}) {
    if (!side->flaws.empty())
      return fmt::format("The {} {}. Mend that, and measure it again.", name, side->flaws.front());
  }
  const auto is_measured = [](const Comparison::Change& change) {
    return change.kind != Results::Kind::run && change.base && change.next && change.matters;
  };
  if (std::none_of(comparison.changes.begin(), comparison.changes.end(), is_measured))
    return "The two sides have no kernel, region or benchmark in common that could be judged.";
  if (std::min(comparison.base.executions, comparison.next.executions) < least_executions) {
    return fmt::format("It takes {} {} on each side to know the noise. {}", least_executions,
                       comparison.is_of_benchmarks ? "repetitions" : "executions",
                       how_to_get_more(comparison));
  }
  return std::nullopt;
}

Gate apply_gate(const Comparison& comparison, Limit limit) {
  Gate gate;
  gate.limit = limit;
  const double allowed = 1 + limit.slowdown;
  for (const Comparison::Change& change : comparison.changes) {
    if (change.verdict == Verdict::removed) gate.vanished.push_back(&change);
    if (!change.matters || !change.base || !change.next) continue;
    if (change.verdict == Verdict::slower && is_clearly_over(change, allowed)) {
      gate.too_slow.push_back(&change);
    } else if (!change.interval || change.interval->high > allowed) {
      gate.in_doubt.push_back(&change);
    }
  }
  gate.obstacle = lack_of_data(comparison);
  if (const auto doubt = gate.obstacle ? std::nullopt : too_much_doubt(comparison, gate))
    gate.obstacle = *doubt + " " + how_to_get_more(comparison);

  // A command that failed has its own reason to be slow, or to lack a kernel.
  const bool is_sound = comparison.base.flaws.empty() && comparison.next.flaws.empty();
  if (is_sound && !(gate.vanished.empty() && gate.too_slow.empty())) {
    gate.outcome = Gate::Outcome::failed;
  } else if (gate.obstacle) {
    gate.outcome = Gate::Outcome::inconclusive;
  }
  return gate;
}

// Regions and the whole run carry all of the machine's noise, and a small kernel that is seldom
// called has an allowance that no number of executions narrows. So those are not waited for.
bool is_settled(const Comparison& comparison, std::optional<Limit> limit) {
  const std::vector<Comparison::Change>& changes = comparison.changes;
  const bool has_leaves = std::any_of(changes.begin(), changes.end(),
                                      [](const auto& change) { return change.is_leaf(); });
  const auto is_awaited = [&](const Comparison::Change& change) {
    const bool can_settle = change.is_leaf() && (!change.is_rare || change.share > large_share);
    return change.matters && (can_settle || !has_leaves || (limit && limit->is_strict));
  };
  if (!limit) {
    return std::none_of(changes.begin(), changes.end(), [&](const Comparison::Change& change) {
      return is_awaited(change) && change.verdict == Verdict::unsure;
    });
  }
  const Gate gate = apply_gate(comparison, *limit);
  const double allowed = 1 + limit->slowdown;
  const auto is_beyond_doubt = [&](const Comparison::Change* change) {
    return change->interval->low > allowed;
  };
  if (!gate.vanished.empty() ||
      std::any_of(gate.too_slow.begin(), gate.too_slow.end(), is_beyond_doubt))
    return true;
  return gate.outcome == Gate::Outcome::passed &&
         (comparison.is_shared_firm || comparison.shared_ratio <= allowed) &&
         std::none_of(
             gate.in_doubt.begin(), gate.in_doubt.end(), [&](const Comparison::Change* change) {
               return is_awaited(*change) || (change->ratio > allowed && !change->is_leaf());
             });
}

}  // namespace quern::analysis
