// SPDX-License-Identifier: Apache-2.0
// Which process of a summary is which rank of which job. Processes are named by their place in it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

using ProcessId = std::uint32_t;
using JobId = std::uint32_t;

class ProcessList {
 public:
  explicit ProcessList(const Summary& summary) {
    // If jobs have no names, the second process of a rank is taken to be of the second job.
    std::map<std::tuple<std::uint32_t, std::string_view, std::int32_t>, std::uint32_t> earlier;
    std::map<std::tuple<std::uint32_t, std::string_view, std::uint32_t>, JobId> named;
    for (const Process& process : summary.processes) {
      const auto id = static_cast<ProcessId>(jobs_.size());
      const std::int32_t rank = process.rank.value_or(0);
      JobId job = id;
      if (process.uses_mpi) {
        const std::uint32_t turn = earlier[{process.execution, process.job, rank}]++;
        job = named.try_emplace({process.execution, process.job, turn}, id).first->second;
      }
      jobs_.push_back(job);
      by_rank_[{job, rank}] = id;
    }
  }

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }

  /// A process without MPI is a job of its own.
  [[nodiscard]] JobId job_of(ProcessId process) const { return jobs_[process]; }

  [[nodiscard]] std::optional<ProcessId> peer_of(ProcessId process, std::int32_t rank) const {
    const auto found = by_rank_.find({job_of(process), rank});
    return found != by_rank_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::vector<JobId> jobs_;
  std::map<std::pair<JobId, std::int32_t>, ProcessId> by_rank_;
};

}  // namespace quern::analysis
