/* SPDX-License-Identifier: Apache-2.0 */
/* Annotations from C, in a program with no Kokkos and no link to quern. */
#include <math.h>
#include <stdio.h>

#include "quern/annotate.h"

int main(void) {
  for (int step = 1; step <= 4; ++step) {
    quern_push_region("step");
    quern_mark("checkpoint");
    quern_counter("residual", 1.0 / step);
    quern_pop_region();
  }
  quern_counter("residual", NAN);
  puts("done");
  return 0;
}
