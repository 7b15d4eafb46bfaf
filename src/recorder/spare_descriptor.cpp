// SPDX-License-Identifier: Apache-2.0
#include "recorder/spare_descriptor.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <new>

// glibc's other name for clone. ThreadSanitizer would take a call by the usual one for a fork.
extern "C" int __clone(int (*body)(void*), void* stack, int flags, void* argument, ...);

namespace quern::recorder {
namespace {

constexpr long close_range_call = 436;  // on every architecture, from Linux 5.9

struct Errand {
  int (*work)(const void*);
  const void* argument;
  int error;
};

// The table is a copy, so the program's descriptors and its locks on files stay as they are.
int run_errand(void* parcel) {
  if (syscall(close_range_call, 0U, ~0U, 0U) != 0) syscall(SYS_close, 0);
  Errand& errand = *static_cast<Errand*>(parcel);
  try {
    errand.error = errand.work(errand.argument);
  } catch (const std::bad_alloc&) {
    errand.error = ENOMEM;
  }
  return 0;
}

}  // namespace

// Sanitizers and tracers of I/O know a descriptor only by its number. So the low numbers are filled
// without their knowledge, and this thread's files get numbers that the program's seldom have.
void leave_programs_descriptors() {
  constexpr unsigned unshare_flag = 2;
  constexpr long first_number = 500;
  if (syscall(close_range_call, 0U, ~0U, unshare_flag) != 0) return;
  const long filler = syscall(SYS_openat, AT_FDCWD, "/", O_PATH);
  for (long last = filler; last >= 0 && last + 1 < first_number;) last = syscall(SYS_dup, filler);
}

// A thread from pthread_create would have to call unshare, which containers forbid. This one
// borrows the caller's thread-local storage, as the child in posix_spawn does, and so the caller
// must sleep and no handler may run.
int call_with_own_descriptors(int (*work)(const void*), const void* argument) {
  constexpr std::size_t stack_bytes = std::size_t{256} << 10U;
  void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return EMFILE;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  Errand errand{work, argument, EMFILE};
  __clone(run_errand, static_cast<char*>(stack) + stack_bytes,
          CLONE_VM | CLONE_VFORK | CLONE_THREAD | CLONE_SIGHAND, &errand);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  munmap(stack, stack_bytes);
  return errand.error;
}

}  // namespace quern::recorder
