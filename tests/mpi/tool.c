/* SPDX-License-Identifier: Apache-2.0 */
/* Another tool on MPI's profiling interface. It counts the program's barriers. */
#include <mpi.h>
#include <stdio.h>

static int barriers;

int MPI_Barrier(MPI_Comm communicator) {
  ++barriers;
  return PMPI_Barrier(communicator);
}

int MPI_Finalize(void) {
  printf("the tool saw %d\n", barriers);
  fflush(stdout);
  return PMPI_Finalize();
}
