/* SPDX-License-Identifier: Apache-2.0 */
/* A serial stand-in for MPI, such as many codes bring along. With WITH_PMPI it is a whole MPI, of
 * no known family. */
#include <dlfcn.h>
#include <stddef.h>

int MPI_Init(int* argc, char*** argv) { return argc != NULL || argv != NULL; }

int MPI_Allreduce(const int* from, int* to, int count, int type, int operation, int communicator) {
  *to = *from + count + type + operation + communicator;
  return 7;
}

#ifdef WITH_PMPI
int PMPI_Init(int* argc, char*** argv) { return MPI_Init(argc, argv) + 1; }
int PMPI_Initialized(int* answer) { return (*answer = 1) - 1; }
#endif

/* Calls through the loader, as the library that brought the stand-in would. */
int stub_sum(void) {
  const int one = 1;
  int sum = 0;
  MPI_Init(NULL, NULL);
  MPI_Allreduce(&one, &sum, 20, 300, 4000, 50000);
  return sum;
}

const char* file_of(const void* function) {
  Dl_info origin;
  return dladdr(function, &origin) != 0 ? origin.dli_fname : NULL;
}

/* No MPI has the first without being linked, and the second came with MPI 4. */
extern int MPI_Barrier(int communicator) __attribute__((weak));
extern int MPI_Session_finalize(void* session) __attribute__((weak));

int weak_functions(void) { return 10 * (MPI_Barrier != NULL) + (MPI_Session_finalize != NULL); }
