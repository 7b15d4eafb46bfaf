// SPDX-License-Identifier: Apache-2.0
// What a Summary holds of parallel jobs: their ranks, messages and efficiency.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/process.hpp"

namespace quern::analysis {

using model::Seconds;

/// What one rank sent to another, or read and wrote of its memory.
struct Link {
  std::int32_t from = 0;
  std::int32_t to = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  std::uint64_t accesses = 0;
  std::uint64_t accessed_bytes = 0;
};

/// Summed over executions.
struct Rank {
  std::int32_t number = 0;
  std::string_view host;
  Seconds span{};  ///< from the end of MPI_Init to the start of MPI_Finalize
  Seconds mpi{};   ///< of the main thread, within that
  std::uint64_t sent_messages = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_messages = 0;
  std::uint64_t received_bytes = 0;
  std::map<std::string_view, std::uint64_t> peak_bytes;  ///< by space; the most of any execution
  std::optional<std::uint64_t> peak_resident_bytes;

  [[nodiscard]] Seconds useful() const { return std::max(span - mpi, Seconds{}); }
};

/// As the POP centre of excellence defines them. Their product is the parallel efficiency.
struct Efficiency {
  double load_balance = 1;   ///< mean useful time over the greatest
  double communication = 1;  ///< the greatest useful time over the longest span

  [[nodiscard]] double parallel() const { return load_balance * communication; }
};

/// Processes that one launcher started together. Over executions, jobs of one number are added up.
struct Job {
  std::uint32_t number = 0;
  std::vector<std::string_view> command;  ///< of its first rank
  std::size_t ranks = 0;                  ///< that left a profile
  std::size_t hosts = 0;
  Seconds wall{};
  std::vector<std::int32_t> missing_ranks;
  std::optional<Efficiency> efficiency;
};

}  // namespace quern::analysis
