// SPDX-License-Identifier: Apache-2.0
#include <mpi.h>

#include <cstdlib>
#include <quern/annotate.hpp>

#include "world.hpp"

namespace sedov {

World::World(int& argc, char**& argv) {
  const quern::Region region("start MPI");  // Kokkos has not started yet
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

World::~World() {
  const quern::Region region("end MPI");
  MPI_Finalize();
}

std::array<double, 2> World::least(std::array<double, 2> values) const {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), 2, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
  return values;
}

double World::sum_on_this_host(double value, int group) const {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm alike = MPI_COMM_NULL;
  MPI_Comm_split(host, group, 0, &alike);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, alike);
  MPI_Comm_free(&alike);
  MPI_Comm_free(&host);
  return value;
}

void World::swap(const std::vector<Swap>& swaps) const {
  std::vector<MPI_Request> requests;
  requests.reserve(2 * swaps.size());
  for (const Swap& swap : swaps) {
    MPI_Irecv(swap.incoming, swap.incoming_count, MPI_DOUBLE, swap.peer, 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  }
  for (const Swap& swap : swaps) {
    MPI_Isend(swap.outgoing, swap.outgoing_count, MPI_DOUBLE, swap.peer, 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

std::string World::first_of(std::string text) const {
  const auto first = static_cast<int>(least(text.empty() ? size_ : rank_));
  if (first == size_) return {};
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, first, MPI_COMM_WORLD);
  text.resize(static_cast<std::size_t>(length));
  MPI_Bcast(text.data(), length, MPI_CHAR, first, MPI_COMM_WORLD);
  return text;
}

void World::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace sedov
