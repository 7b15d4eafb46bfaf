// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/communicators.hpp"

#include <algorithm>
#include <climits>

namespace quern::recorder::mpi {
namespace {

constexpr int not_translated = INT_MIN;

std::uint64_t mix(std::uint64_t digest, std::uint64_t number) {
  digest = (digest + number + 1) * 0x9E3779B97F4A7C15U;
  return (digest ^ digest >> 32U) * 0xD1B54A32D192ED03U;
}

// Six bytes of a trace, and never the world's.
std::uint64_t id_from(std::uint64_t digest) { return digest >> 19U | 1U; }

}  // namespace

Communicators::Communicators(Library& library)
    : library_(library), world_group_(library.group_of(library.abi().world)) {
  world_.own_rank = library.rank_in(library.abi().world);
  world_.peer_count = library.size_of(world_group_);
}

Communicator* Communicators::find(Word handle) {
  const auto known = by_handle_.find(handle);
  return known != by_handle_.end() ? known->second : nullptr;
}

Communicator& Communicators::other(Word handle) {
  Communicator* known = find(handle);
  const std::uint64_t marks_gone = Library::marks_gone();
  if (known != nullptr && known->checked_at == marks_gone) return *known;
  const bool is_marked = library_.is_marked(handle);
  if (known == nullptr || (known->checked_at && !is_marked)) known = &add_by_members(handle);
  if (!is_marked) library_.mark(handle);
  known->checked_at = marks_gone;
  return *known;
}

Communicator& Communicators::add(Word handle, Word like) {
  forget(handle);
  auto added = std::make_unique<Communicator>();
  by_handle_[handle] = added.get();
  added->joins_two_groups = library_.joins_two_groups(like);
  added->own_rank = library_.rank_in(like);
  added->peers = added->joins_two_groups ? library_.remote_group_of(like) : library_.group_of(like);
  added->peer_count = library_.size_of(added->peers);
  return *added.release();
}

// Siblings of one split share no member, so the first tells them apart.
void Communicators::add_child(const Communicator& parent, Word made, Word like) {
  add(made, like).id =
      id_from(mix(mix(parent.id, parent.collectives), digest_of_both_groups(like, 1)));
}

Communicator& Communicators::add_by_members(Word made) {
  const std::uint64_t members = digest_of_both_groups(made, INT_MAX);
  Communicator& added = add(made, made);
  added.id = id_from(mix(members, ++made_by_members_[members]));
  return added;
}

// Frees the group.
std::uint64_t Communicators::digest_of_members(Word group, int most) const {
  std::uint64_t digest = 0;
  for (int rank = 0, count = std::min(library_.size_of(group), most); rank < count; ++rank)
    digest = mix(digest, static_cast<std::uint32_t>(library_.translate(group, rank, world_group_)));
  library_.free_group(group);
  return digest;
}

// A sum, since each side calls the other remote.
std::uint64_t Communicators::digest_of_both_groups(Word communicator, int most) const {
  return digest_of_members(library_.group_of(communicator), most) +
         (library_.joins_two_groups(communicator)
              ? digest_of_members(library_.remote_group_of(communicator), most)
              : 0);
}

void Communicators::forget(Word handle) {
  if (const auto entry = by_handle_.extract(handle)) release(*entry.mapped());
}

void Communicators::release(Communicator& communicator) {
  if (--communicator.users > 0) return;
  library_.free_group(communicator.peers);
  delete &communicator;
}

// One at a time: translating them all would take the square of their number.
int Communicators::translated(Communicator& communicator, int rank) {
  communicator.world_ranks.resize(static_cast<std::size_t>(communicator.peer_count),
                                  not_translated);
  int& world_rank = communicator.world_ranks[static_cast<std::size_t>(rank)];
  if (world_rank == not_translated)
    world_rank = library_.translate(communicator.peers, rank, world_group_);
  return world_rank;
}

}  // namespace quern::recorder::mpi
