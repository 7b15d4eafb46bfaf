// SPDX-License-Identifier: Apache-2.0
// The program's communicators and windows. Each gets an id that all its members arrive at on their
// own, since they make their communicators in the same order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "recorder/mpi/library.hpp"

namespace quern::recorder::mpi {

struct Communicator {
  std::uint64_t id = 0;  ///< zero for MPI_COMM_WORLD
  bool joins_two_groups = false;
  int own_rank = 0;
  Word peers = 0;  ///< the group that its ranks refer to; none for the world
  int peer_count = 0;
  std::vector<int> world_ranks;  ///< of the peers that have been asked for

  std::optional<std::uint64_t> checked_at;  ///< the marks that had gone when its own was last seen
  std::uint64_t collectives = 0;
  std::uint32_t users = 1;  ///< its handle, each persistent request, and each receive under way
};

class Communicators {
 public:
  explicit Communicators(Library& library);

  [[nodiscard]] Communicator& world() { return world_; }

  /// It may have been made out of sight, even with the handle of one that was freed out of sight.
  Communicator& of(Word handle) { return handle == library_.abi().world ? world_ : other(handle); }

  /// Null for a window that was made out of sight.
  Communicator* find(Word handle);

  /// `made` comes of the parent's latest collective, and has the ranks of the communicator `like`.
  void add_child(const Communicator& parent, Word made, Word like);
  Communicator& add_by_members(Word made);

  void forget(Word handle);
  void release(Communicator& communicator);

  /// Negative if `rank` is none, or is in another job.
  int world_rank(Communicator& communicator, int rank) {
    if (rank < 0 || rank >= communicator.peer_count) return -1;
    return &communicator == &world_ ? rank : translated(communicator, rank);
  }

 private:
  Communicator& other(Word handle);
  Communicator& add(Word handle, Word like);
  int translated(Communicator& communicator, int rank);
  [[nodiscard]] std::uint64_t digest_of_members(Word group, int most) const;
  [[nodiscard]] std::uint64_t digest_of_both_groups(Word communicator, int most) const;

  Library& library_;
  Word world_group_;
  Communicator world_;
  std::unordered_map<Word, Communicator*> by_handle_;
  std::unordered_map<std::uint64_t, std::uint64_t> made_by_members_;  ///< how many, by their digest
};

}  // namespace quern::recorder::mpi
