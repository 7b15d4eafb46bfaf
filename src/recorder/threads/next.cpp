// SPDX-License-Identifier: Apache-2.0
#include "recorder/threads/next.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>

namespace quern::recorder::threads {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local bool is_searching = false;
std::atomic<bool> has_searched_for_all{false};

// A search takes the loader's lock, which a library's constructor may hold while it waits for a
// thread. It also overwrites dlerror, and is not safe in a signal handler. So only the constructors
// that run before this one search for themselves.
[[gnu::constructor]] void find_all() {
  for (std::size_t index = 0; index < nexts.size(); ++index) find_next(index);
  has_searched_for_all = true;
}

}  // namespace

void* find_next(std::size_t index) noexcept {
  if (is_searching || has_searched_for_all) return nexts[index];
  const int saved_errno = errno;
  is_searching = true;
  const char* name = wrapped_names[index];
  void* next = dlsym(RTLD_NEXT, name);
  // Some glibcs answer with condition variables of an older layout.
  if (std::strncmp(name, "pthread_cond_", 13) == 0 &&
      next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
    next = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  dlerror();  // which the program must not find
  is_searching = false;
  errno = saved_errno;
  return nexts[index] = next;
}

}  // namespace quern::recorder::threads
