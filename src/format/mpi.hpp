// SPDX-License-Identifier: Apache-2.0
// What a run says about MPI, beyond the nodes of its calls. Ranks are those of MPI_COMM_WORLD.
#pragma once

#include <cstdint>
#include <string_view>

#include "format/profile.hpp"

namespace quern::format {

/// What this process exchanged with one other rank.
struct Peer {
  static constexpr Tag tag = Tag::peer;
  BlockHeader block;
  std::int32_t rank;
  std::uint32_t unused;
  std::uint64_t sent_messages;
  std::uint64_t sent_bytes;
  std::uint64_t received_messages;
  std::uint64_t received_bytes;
  std::uint64_t accesses;  ///< one-sided, of that rank's memory
  std::uint64_t accessed_bytes;
};

static_assert(sizeof(Peer) == 64, "stored runs depend on this layout");

enum class Collective : std::uint8_t {
  other,  ///< one whose members need not wait for each other, though they may
  barrier,
  broadcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  allreduce,
  reduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
};

inline constexpr Collective last_collective = Collective::exscan;

// Spelt as the recorder's table spells them.
namespace mpi_call {
inline constexpr std::string_view init = "MPI_Init";  ///< and MPI_Init_thread
inline constexpr std::string_view finalize = "MPI_Finalize";
}  // namespace mpi_call

}  // namespace quern::format
