// SPDX-License-Identifier: Apache-2.0
// Sets the ranks of each job beside each other. Processes must come in the order of their ranks.
#pragma once

#include <cstdint>
#include <map>
#include <set>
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
  RankTotals(Summary& summary, const model::Run& run);

  void add(const model::Process& process);

  /// Returns whether every rank that should have left a profile did.
  bool finish();

 private:
  struct Gathered {
    std::vector<Rank> ranks;
    std::vector<std::string_view> command;
    std::set<std::string_view> hosts;
    std::map<std::uint32_t, std::pair<Seconds, Seconds>> extents;  ///< by execution, since 1970
    std::uint32_t size = 0;
    bool uses_mpi = false;
    bool is_any_mpi_unseen = false;
  };

  void add_times(const model::Process& process, Rank& rank) const;
  void add_to_job(const model::Process& process, Gathered& job);
  void add_links(const model::Process& process, std::int32_t from);
  void list_links();
  [[nodiscard]] Job describe(std::uint32_t number, const Gathered& job) const;
  [[nodiscard]] bool had_no_launcher(std::int32_t rank) const;

  Summary& summary_;
  const model::Run& run_;
  std::map<std::uint32_t, Gathered> jobs_;
  std::map<std::int32_t, Link> links_;  ///< of the main job's latest rank
  std::uint64_t links_left_out_ = 0;
};

/// "rank 3" or "ranks 0..2, 5", as --rank takes them. A long list is cut short.
std::string ranks_text(std::vector<std::int32_t> ranks);

}  // namespace quern::analysis
