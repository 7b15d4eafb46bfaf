// SPDX-License-Identifier: Apache-2.0
#include "analysis/advice/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/rules.hpp"
#include "analysis/causal/causal.hpp"
#include "analysis/stable_order.hpp"

namespace quern::analysis {
namespace {

constexpr std::size_t most_of_one_rule = 5;

// In a run of a few milliseconds, any share is noise.
constexpr Seconds least_saving = std::chrono::milliseconds(2);

void rank_by_weight(std::vector<Advice>& list) {
  sort_stably(list, [](const Advice& a, const Advice& b) { return a.weight > b.weight; });
}

// Returns whether it is worth giving.
bool weigh(Advice& found, const advice::Rule& rule, const Split& split) {
  found.saves = std::clamp(found.saves, Seconds{}, split.whole);
  if (found.saves == Seconds{}) {
    found.weight = rule.nominal_share;
    if (found.saves_bytes > 0) found.gain = size_text(found.saves_bytes);
    return rule.nominal_share > 0;
  }
  const Seconds in_one_thread =
      found.saves / static_cast<double>(std::max<std::uint64_t>(split.threads, 1));
  found.weight = found.saves / split.whole;
  found.gain =
      fmt::format("{} {} ({})", rule.gain == advice::Gain::time_at_most ? "up to" : "about",
                  rough_time_text(in_one_thread), share_text(found.weight));
  return found.weight >= rule.least_share && in_one_thread >= least_saving;
}

bool is_beside_the_point(const Advice& found, const advice::Rule& rule,
                         const std::vector<Advice>& given, const Summary& summary) {
  // The pauses of experiments would pass for the program's own time.
  if (summary.causal && summary.causal->has_paused && found.saves > Seconds{}) return true;
  // Memory is counted for the whole run whichever region is shown, and one leak can meet two rules.
  const auto is_same_leak = [&](const Advice& other) {
    return other.saves_bytes > 0 && other.subject == found.subject;
  };
  return rule.gain == advice::Gain::memory &&
         ((summary.only_region && !found.path) ||
          std::any_of(given.begin(), given.end(), is_same_leak));
}

}  // namespace

std::vector<Advice> advise(const Summary& summary) {
  const advice::AdviceInput input(summary);
  std::vector<Advice> all;
  for (const advice::Rule& rule : advice::rules) {
    std::vector<Advice> kept;
    for (Advice& found : rule.find(input)) {
      found.code = rule.code;
      found.place = input.place_of(found.path);
      if (weigh(found, rule, summary.split) && !is_beside_the_point(found, rule, all, summary))
        kept.push_back(std::move(found));
    }
    rank_by_weight(kept);
    std::move(kept.begin(),
              kept.begin() + static_cast<std::ptrdiff_t>(std::min(kept.size(), most_of_one_rule)),
              std::back_inserter(all));
  }
  rank_by_weight(all);
  return all;
}

}  // namespace quern::analysis
