// SPDX-License-Identifier: Apache-2.0
// Sets the ranks of a job beside each other. Processes must come in the order of their ranks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "model/run.hpp"

namespace quern::analysis {

/// Gathers a Spread without keeping each rank's figure.
class RankTally {
 public:
  void add(std::int32_t rank, Seconds time) {
    if (ranks_ == 0 || rank != rank_) begin_rank(rank);
    time_ += time;
  }

  /// Ranks that added nothing took no time.
  Spread finish(std::size_t rank_count);

 private:
  void begin_rank(std::int32_t rank);

  Spread spread_;  ///< of the ranks before the latest, with their sum as the mean
  std::size_t ranks_ = 0;
  std::int32_t rank_ = 0;
  Seconds time_{};
};

class RankTotals {
 public:
  explicit RankTotals(Summary& summary) : summary_(summary) {}

  void add(const model::Process& process);
  void finish(const model::Run& run);

 private:
  void add_times(const model::Process& process, Rank& rank) const;
  void list_links();

  Summary& summary_;
  std::uint32_t job_size_ = 0;
  bool is_any_mpi_unseen_ = false;
  std::map<std::int32_t, Link> links_;  ///< of the latest rank
  std::uint64_t links_left_out_ = 0;
};

/// "rank 3" or "ranks 0..2, 5", as --rank takes them. A long list is cut short.
std::string ranks_text(std::vector<std::int32_t> ranks);

}  // namespace quern::analysis
