// SPDX-License-Identifier: Apache-2.0
// A library whose constructor waits for a thread, and whose unwind tables come after PADDING bytes.
#include <pthread.h>
#include <time.h>

const char plugin_padding[PADDING] = {1};

static void* take_a_lock(void* nothing) {
  static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&lock);
  pthread_rwlock_unlock(&lock);
  return nothing;
}

__attribute__((constructor)) static void start(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, take_a_lock, NULL) == 0) pthread_join(thread, NULL);
}

void run_plugin(void) {
  const clock_t end = clock() + CLOCKS_PER_SEC / 10;
  while (clock() < end) {
  }
}
