/* SPDX-License-Identifier: Apache-2.0 */
/* A serial stand-in for MPI, of no known family, such as many codes bring along. */
#include <stdio.h>

int MPI_Init(int* argc, char*** argv) { return argc == NULL || argv == NULL; }

int MPI_Allreduce(const int* from, int* to, int count, int type, int operation, int communicator) {
  *to = *from + count + type + operation + communicator;
  return 7;
}

int main(int argc, char** argv) {
  const int one = 1;
  int sum = 0;
  const int started = MPI_Init(&argc, &argv);
  const int result = MPI_Allreduce(&one, &sum, 20, 300, 4000, 50000);
  printf("%d %d %d\n", started, result, sum);
  return 0;
}
