/* SPDX-License-Identifier: Apache-2.0 */
/* Makes the same MPI calls as bindings.F90. test_bindings.py has the known figures. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank = 0, size = 0, total = 0, mine[8] = {0}, theirs[64] = {0};
  MPI_Comm ring;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &ring);
  MPI_Comm_rank(ring, &rank);
  MPI_Comm_size(ring, &size);
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  mine[0] = rank + 1;

  for (int step = 0; step < 5; ++step) {
    MPI_Irecv(theirs, 8, MPI_INT, previous, step, ring, &requests[0]);
    MPI_Isend(mine, 3, MPI_INT, next, step, ring, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    total += theirs[0];
  }
  MPI_Sendrecv(mine, 4, MPI_INT, next, 0, theirs, 8, MPI_INT, MPI_ANY_SOURCE, 0, ring,
               MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send(mine, 7, MPI_INT, 1, 9, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(theirs, 8, MPI_INT, 0, 9, MPI_COMM_WORLD, &statuses[0]);

  MPI_Recv_init(theirs, 8, MPI_INT, previous, 0, ring, &requests[0]);
  MPI_Send_init(mine, 2, MPI_INT, next, 0, ring, &requests[1]);
  MPI_Startall(2, requests);
  for (int index = 0; index < 2; ++index) {
    MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[index]);
  }

  MPI_Bcast(mine, 6, MPI_INT, 0, ring);
  MPI_Allgather(mine, 5, MPI_INT, theirs, 5, MPI_INT, ring);
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, ring);
  MPI_Barrier(ring);
  MPI_Comm_free(&ring);
  if (rank == 0) printf("%d\n", total);
  return MPI_Finalize();
}
