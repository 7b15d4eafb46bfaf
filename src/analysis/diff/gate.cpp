// SPDX-License-Identifier: Apache-2.0
#include "analysis/diff/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quern::analysis {
namespace {

// On a shared machine a few kernels are always in doubt, which is said but does not close the gate.
// These two do: doubt that is this wide about most of the time, and a measured change that is this
// glaring. Both are fractions beyond the limit.
constexpr double wide_doubt = 0.45;
constexpr double glaring_change = 0.45;

// A kernel that is seldom called is waited for only with more than this share of the time.
constexpr double large_share = 0.1;

std::string how_to_repeat(const Comparison& comparison) {
  return comparison.is_of_benchmarks
             ? "Run both with --benchmark_repetitions=7, and no Repetitions() in the code."
             : "Record both with quern run --repeat 7 (REPEAT 7 in CMake), or use quern diff "
               "--run.";
}

std::string how_to_know(const Comparison& comparison) {
  if (comparison.design == Design::in_turns) return "Raise --budget.";
  if (comparison.design == Design::history)
    return "Measure it again, or run it in turns with the commit before: quern diff --run OLD NEW.";
  return "Two stored results cannot tell that from the machine's drift. Run the two in turns with "
         "quern diff --run, or compare with a folder of earlier results.";
}

std::optional<std::string> too_much_doubt(const Comparison& comparison, const Gate& gate) {
  const double allowed = 1 + *gate.limit.slowdown;
  double all_time = 0;
  double blind_time = 0;
  for (const Comparison::Change& change : comparison.changes)
    all_time += change.is_leaf() && change.ratio ? change.share : 0;
  for (const Comparison::Change* change : gate.in_doubt) {
    const bool is_suspect =
        change->ratio > allowed + (change->is_beyond_noise ? 0 : glaring_change);
    if (is_suspect || gate.limit.is_strict)
      return fmt::format("It is not clear whether \"{}\" is within the limit.", change->name);
    if (change->is_leaf() && (!change->interval || change->interval->high > allowed + wide_doubt))
      blind_time += change->share;
  }
  if (blind_time > 0.75 * all_time) return "Most of the time is too noisy to judge.";
  return std::nullopt;
}

std::optional<std::string> flaw_of(const Comparison& comparison) {
  for (const auto& [side, name] :
       {std::pair{&comparison.base, "base"}, {&comparison.next, "new side"}}) {
    if (!side->flaws.empty())
      return fmt::format("The {} {}. Mend that, and measure it again.", name, side->flaws.front());
  }
  return std::nullopt;
}

std::optional<std::string> lack_of_counts(const Comparison& comparison) {
  if (comparison.is_of_benchmarks)
    return "Google Benchmark's files have no counts to judge. Leave --counts-over out.";
  if (comparison.base.executions == 0)
    return "The base has no result from this kind of machine. Add one to it.";
  return std::nullopt;
}

void judge_times(const Comparison& comparison, Gate& gate) {
  const double allowed = 1 + *gate.limit.slowdown;
  for (const Comparison::Change& change : comparison.changes) {
    if (!change.matters) continue;
    if (change.verdict == Verdict::removed && !gate.limit.allows_removal)
      gate.vanished.push_back(&change);
    if (!change.base || !change.next) continue;
    if (change.verdict == Verdict::slower && change.ratio > allowed) {
      gate.too_slow.push_back(&change);
    } else if (!change.interval || change.interval->high > allowed) {
      gate.in_doubt.push_back(&change);
    }
  }
  gate.obstacle = lack_of_data(comparison);
  if (const auto doubt = gate.obstacle ? std::nullopt : too_much_doubt(comparison, gate))
    gate.obstacle = *doubt + " " + how_to_know(comparison);
}

}  // namespace

std::optional<std::string> lack_of_data(const Comparison& comparison) {
  if (auto flaw = flaw_of(comparison)) return flaw;
  if (comparison.newly_failed_case) {
    return fmt::format("The new side has a case that failed, {}. Mend that, and measure it again.",
                       *comparison.newly_failed_case);
  }
  if (comparison.design == Design::history && comparison.base.executions < least_of_a_history) {
    return fmt::format(
        "It takes {} results of this program and this kind of machine to know the noise, and the "
        "folder has {}. "
        "Go on adding results to it.",
        least_of_a_history, comparison.base.executions);
  }
  const auto is_measured = [](const Comparison::Change& change) {
    return change.kind != Results::Kind::run && change.base && change.next && change.matters;
  };
  if (std::none_of(comparison.changes.begin(), comparison.changes.end(), is_measured))
    return "The two sides have no kernel, region or benchmark in common that could be judged.";
  if (comparison.design == Design::history ||
      std::min(comparison.base.executions, comparison.next.executions) >= least_executions)
    return std::nullopt;
  return fmt::format(
      "It takes {} {} on each side to know the noise. {}", least_executions,
      comparison.is_of_benchmarks ? "repetitions" : "executions",
      comparison.design == Design::in_turns ? how_to_know(comparison) : how_to_repeat(comparison));
}

Gate apply_gate(const Comparison& comparison, Limit limit) {
  Gate gate;
  gate.limit = limit;
  gate.obstacle = flaw_of(comparison);
  // A command that failed has its own reason to be slow, or to lack a kernel.
  const bool is_sound = !gate.obstacle;
  if (limit.slowdown) judge_times(comparison, gate);
  if (limit.growth && !gate.obstacle) gate.obstacle = lack_of_counts(comparison);
  for (const Comparison::CountChange& count : comparison.counts) {
    if (limit.growth && count.growth > *limit.growth * (1 + 1e-12)) gate.grown.push_back(&count);
  }
  if (is_sound && !(gate.vanished.empty() && gate.too_slow.empty() && gate.grown.empty())) {
    gate.outcome = Gate::Outcome::failed;
  } else if (gate.obstacle) {
    gate.outcome = Gate::Outcome::inconclusive;
  }
  return gate;
}

// Regions, the whole run and small kernels that are seldom called are the noisiest, and are not
// waited for. Which side of the limit a kernel is on needs less proof than that it changed at all,
// so half of its interval decides that.
bool is_settled(const Comparison& comparison, std::optional<Limit> limit) {
  const std::vector<Comparison::Change>& changes = comparison.changes;
  const bool has_leaves =
      std::any_of(changes.begin(), changes.end(),
                  [](const Comparison::Change& change) { return change.is_leaf(); });
  const auto is_awaited = [&](const Comparison::Change& change) {
    const bool can_settle = change.is_leaf() && (!change.is_rare || change.share > large_share);
    return change.matters && (can_settle || !has_leaves);
  };
  if (!limit) {
    return std::none_of(changes.begin(), changes.end(), [&](const Comparison::Change& change) {
      return is_awaited(change) && change.verdict == Verdict::unsure;
    });
  }
  const Gate gate = apply_gate(comparison, *limit);
  if (!limit->slowdown || !gate.vanished.empty() || !gate.grown.empty()) return true;
  const double allowed = 1 + *limit->slowdown;
  if (std::any_of(gate.too_slow.begin(), gate.too_slow.end(),
                  [&](const Comparison::Change* change) {
                    return (*change->ratio + change->interval->low) / 2 > allowed;
                  }))
    return true;
  return gate.outcome == Gate::Outcome::passed &&
         std::none_of(gate.in_doubt.begin(), gate.in_doubt.end(),
                      [&](const Comparison::Change* change) {
                        if (!change->interval) return false;
                        return (is_awaited(*change) ? (*change->ratio + change->interval->high) / 2
                                                    : *change->ratio) > allowed;
                      });
}

}  // namespace quern::analysis
