// SPDX-License-Identifier: Apache-2.0
// Threads of the recorder's own, which the program must not notice.
#pragma once

#include <pthread.h>

namespace quern::recorder {

/// A program that is linked statically loads a second C library with the recorder. That one cannot
/// start threads, and its thread keys are also the first one's.
bool is_in_static_program();

/// OpenMP may soon bind the main thread to one core, which a thread that it starts would share.
/// After this call, the recorder's threads run wherever the process may now.
void note_starting_cpus();

/// As pthread_create, but the thread never takes a signal that was meant for the program. Its name
/// begins with "quern-".
int start_own_thread(pthread_t& thread, const char* name, void (*body)(void*), void* argument);

/// The same, but it returns only once the thread is gone.
int run_on_own_thread(const char* name, void (*body)(void*), void* argument);

/// While one lives, fork waits, for a second at most. A child would inherit the locks that this
/// thread holds, and not all get a fresh start there: the loader's do not, nor AddressSanitizer's.
class NoFork {
 public:
  NoFork();
  ~NoFork();
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
};

}  // namespace quern::recorder
