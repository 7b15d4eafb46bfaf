// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/volume.hpp"

namespace quern::recorder::mpi {

std::uint64_t bytes_of_collective(const Arguments& arguments, const Communicator& communicator,
                                  const Library& library) {
  using format::Collective;
  const Collective which = arguments.function().collective;
  const bool scatters = which == Collective::scatter || which == Collective::scatterv;
  if (which == Collective::other || which == Collective::barrier || communicator.joins_two_groups ||
      (scatters && arguments.integer('r') != communicator.own_rank))
    return 0;

  // In place, the data lies where it would have been received.
  const bool in_place = arguments.has('b') && arguments.word('b') == library.abi().in_place;
  const char counts = in_place ? 'W' : 'V';
  const char types = in_place ? 'U' : 'T';
  const auto bytes_for = [&](int rank) {
    const std::int64_t count = arguments.has(counts) ? arguments.count_at(counts, rank)
                                                     : arguments.count(in_place ? 'u' : 'c');
    return library.bytes_of(count, arguments.has(types)
                                       ? library.abi().handle_at(arguments.pointer<void>(types),
                                                                 static_cast<std::size_t>(rank))
                                       : arguments.word(in_place ? 'v' : 't'));
  };
  if (which == Collective::scatter || which == Collective::alltoall ||
      which == Collective::reduce_scatter_block)
    return bytes_for(0) * static_cast<std::uint64_t>(communicator.peer_count);
  if (!arguments.has('V')) return bytes_for(communicator.own_rank);
  std::uint64_t bytes = 0;
  for (int rank = 0; rank < communicator.peer_count; ++rank) bytes += bytes_for(rank);
  return bytes;
}

}  // namespace quern::recorder::mpi
