// SPDX-License-Identifier: Apache-2.0
#include "recorder/threads/births.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "interop/libraries.hpp"
#include "recorder/export.hpp"
#include "recorder/threads/next.hpp"
#include "recorder/threads/signal_stack.hpp"

namespace quern::recorder::threads {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local Birth own_birth;

std::atomic<std::uintptr_t> openmp_begin{0};
std::atomic<std::uintptr_t> openmp_end{0};

bool is_in_openmp(const void* code) {
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  return address >= openmp_begin.load(std::memory_order_relaxed) &&
         address < openmp_end.load(std::memory_order_relaxed);
}

// It is told by its name, since all of them export the same functions.
int note_if_openmp(dl_phdr_info* object, std::size_t /*size*/, void* code) {
  for (std::size_t index = 0; index < object->dlpi_phnum; ++index) {
    const std::uintptr_t begin = object->dlpi_addr + object->dlpi_phdr[index].p_vaddr;
    const std::uintptr_t bytes = object->dlpi_phdr[index].p_memsz;
    if (reinterpret_cast<std::uintptr_t>(code) - begin >= bytes) continue;
    if (interop::is_openmp_runtime(object->dlpi_name)) {
      openmp_end = 0;
      openmp_begin = begin;
      openmp_end = begin + bytes;
    }
    return 1;
  }
  return 0;
}

pthread_once_t key_once = PTHREAD_ONCE_INIT;
pthread_key_t end_key;
bool has_end_key = false;

void end_thread(void* /*value*/) {
  if (const Hooks* hooks = module.hooks) hooks->ending();
  close_signal_stack();
}

struct Start {
  void* (*routine)(void*);
  void* argument;
  Birth birth;
};

void* begin_thread(void* parcel) {
  const Start start = *static_cast<Start*>(parcel);
  own_birth = start.birth;
  std::free(parcel);
  if (has_end_key && pthread_setspecific(end_key, &module) == 0) open_signal_stack();
  if (const Hooks* hooks = module.hooks) hooks->began();
  return start.routine(start.argument);
}

}  // namespace

Module module{{nullptr}, {0}, {false}, []() noexcept -> const Birth& { return own_birth; }};

const Hooks* hooks_for(const void* caller) noexcept {
  return is_in_openmp(caller) ? nullptr : module.hooks.load(std::memory_order_acquire);
}

QUERN_EXPORT Module* quern_threads() { return &module; }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
QUERN_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                void* (*routine)(void*), void* argument) noexcept {
  const auto next = QUERN_NEXT(pthread_create);
  if (next == nullptr) return EAGAIN;
  void* parcel = std::malloc(sizeof(Start));
  if (parcel == nullptr) return next(thread, attributes, routine, argument);

  pthread_once(&key_once, [] { has_end_key = pthread_key_create(&end_key, end_thread) == 0; });
  const Hooks* hooks = module.hooks;
  void* code = reinterpret_cast<void*>(routine);
  // The loader's lock is taken as seldom as can be, since a fork may catch it held.
  static std::atomic<void*> latest_code{nullptr};
  if (latest_code != code && !is_in_openmp(code)) dl_iterate_phdr(note_if_openmp, code);
  latest_code = code;
  const Birth birth{++module.births, static_cast<pid_t>(syscall(SYS_gettid)),
                    hooks != nullptr && hooks->is_recorder() ? Role::recorder
                    : is_in_openmp(code)                     ? Role::openmp_worker
                                                             : Role::program};
  if (hooks != nullptr) hooks->creating(birth);
  const int error =
      next(thread, attributes, begin_thread, new (parcel) Start{routine, argument, birth});
  if (error != 0) std::free(parcel);
  return error;
}

}  // namespace quern::recorder::threads
