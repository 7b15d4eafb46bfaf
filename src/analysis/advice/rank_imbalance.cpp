// SPDX-License-Identifier: Apache-2.0
// Work that one rank has more of, while the others wait in MPI.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings rank_imbalance(const AdviceInput& input) {
  const Summary& summary = input.summary();
  const JobSummary& job = summary.job;
  if (!job.efficiency) return {};
  const auto imbalance_of = [](const Path& path) {
    const bool is_work =
        path.kind == Kind::region || path.kind == Kind::copy || model::is_kernel(path.kind);
    return is_work ? path.ranks.imbalance() : Seconds{};
  };
  Seconds greatest{};
  for (const Path& path : summary.tree) greatest = std::max(greatest, imbalance_of(path));
  if (!(greatest > Seconds{})) return {};
  // Children follow their parents, so this is the innermost path that explains most of it.
  const Path& path =
      *std::find_if(summary.tree.rbegin(), summary.tree.rend(),
                    [&](const Path& each) { return imbalance_of(each) >= 0.7 * greatest; });

  // On a shared GPU, the slowest rank is the one that waited longest for its turn.
  if (summary.device.most_sharers > 1 && path.device > Seconds{}) return {};

  // Ranks that do different things can still be busy for the same time.
  Seconds most_useful{};
  for (const Rank& rank : job.ranks) most_useful = std::max(most_useful, rank.useful());
  const Seconds overall = most_useful * (1 - job.efficiency->load_balance);
  // A rank that had to share its CPU is slow without having more work.
  const Seconds excess = std::min(overall, greatest) - cpu_wait(summary, path.ranks.slowest_rank);
  const auto in_one_execution = [&](Seconds time) {
    return time_text(time /
                     static_cast<double>(std::max<std::size_t>(summary.executions.size(), 1)));
  };
  return {{path.label, input.index_of(path),
           fmt::format("Rank {} spends {} in {}, where the mean of {} ranks is {}",
                       path.ranks.slowest_rank, in_one_execution(path.ranks.max),
                       input.place_of(input.index_of(path)), count_text(job.ranks.size()),
                       in_one_execution(path.ranks.mean)),
           "The others wait for it: divide that work more evenly.",
           times(excess, job.ranks.size())}};
}

}  // namespace quern::analysis::advice
