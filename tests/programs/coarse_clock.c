/* SPDX-License-Identifier: Apache-2.0 */
/* Preloaded, it makes the monotonic clock tick only every COARSE_CLOCK_NS nanoseconds. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec* time) {
  const char* step_ns = getenv("COARSE_CLOCK_NS");
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (result == 0 && clock == CLOCK_MONOTONIC && step_ns != NULL)
    time->tv_nsec -= time->tv_nsec % strtol(step_ns, NULL, 10);
  return result;
}
