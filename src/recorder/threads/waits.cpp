// SPDX-License-Identifier: Apache-2.0
// The functions by which threads wait for each other, and release each other.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <type_traits>

#include "recorder/export.hpp"
#include "recorder/threads/births.hpp"
#include "recorder/threads/next.hpp"

namespace quern::recorder::threads {
namespace {

Object object_at(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

// A mutex that guards a condition passes work from thread to thread, even when nobody has to wait.
// Two such mutexes may share a slot, and then the later to be waited on is remembered.
std::array<std::atomic<Object>, 1021> condition_mutexes{};

std::atomic<Object>& slot_of(const void* mutex) {
  return condition_mutexes[object_at(mutex) % condition_mutexes.size()];
}
Object object_of(const pthread_mutex_t* mutex) {
  return slot_of(mutex).load(std::memory_order_relaxed) == object_at(mutex) ? object_at(mutex) : 0;
}

// `is_release` tells from the result whether another thread ended the wait.
template <typename Call, typename IsRelease>
auto wait(const Hooks* hooks, Object object, Call call, IsRelease is_release) {
  if (hooks == nullptr) return call();
  hooks->waiting();
  const auto result = call();
  hooks->woken(object, is_release(result));
  return result;
}

template <typename Call>
int wait(const Hooks* hooks, Object object, Call call) {
  return wait(hooks, object, call, [](int result) { return result == 0; });
}

template <typename Call>
int wait_on_condition(const Hooks* hooks, pthread_mutex_t* mutex, Call call) {
  slot_of(mutex).store(object_at(mutex), std::memory_order_relaxed);
  if (hooks != nullptr) hooks->releasing(object_at(mutex));
  return wait(hooks, object_at(mutex), call);
}

template <typename Call>
auto release(const Hooks* hooks, Object object, Call call) {
  if (hooks != nullptr) hooks->releasing(object);
  return call();
}

template <typename Result, typename... Arguments>
auto bind_next(void* next, Arguments... arguments) {
  // With no next, the process has yet to start a second thread, and a lock may as well succeed.
  return [=] {
    return next != nullptr ? reinterpret_cast<Result (*)(Arguments...)>(next)(arguments...) : 0;
  };
}

}  // namespace

// Declares `hooks`, and `call`, which passes the arguments on.
#define QUERN_PASS_ON(...)                                                      \
  const auto call = bind_next<int>(next_at<index_of(__func__)>(), __VA_ARGS__); \
  const Hooks* hooks = hooks_for(__builtin_return_address(0))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

QUERN_EXPORT int pthread_join(pthread_t thread, void** result) {
  QUERN_PASS_ON(thread, result);
  return wait(hooks, thread, call);
}

QUERN_EXPORT int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  QUERN_PASS_ON(mutex);
  return wait(hooks, object_of(mutex), call);
}
QUERN_EXPORT int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  QUERN_PASS_ON(mutex);
  return release(hooks, object_of(mutex), call);
}

QUERN_EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  QUERN_PASS_ON(lock);
  return wait(hooks, 0, call);
}
QUERN_EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  QUERN_PASS_ON(lock);
  return wait(hooks, 0, call);
}
QUERN_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  QUERN_PASS_ON(lock);
  return release(hooks, 0, call);
}

QUERN_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  QUERN_PASS_ON(condition, mutex);
  return wait_on_condition(hooks, mutex, call);
}
QUERN_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                        const timespec* until) {
  QUERN_PASS_ON(condition, mutex, until);
  return wait_on_condition(hooks, mutex, call);
}
QUERN_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                        clockid_t clock, const timespec* until) {
  QUERN_PASS_ON(condition, mutex, clock, until);
  return wait_on_condition(hooks, mutex, call);
}

QUERN_EXPORT int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  QUERN_PASS_ON(barrier);
  if (hooks != nullptr) hooks->releasing(object_at(barrier));
  return wait(hooks, object_at(barrier), call, [](int /*result*/) { return true; });
}

QUERN_EXPORT int sem_wait(sem_t* semaphore) {
  QUERN_PASS_ON(semaphore);
  return wait(hooks, object_at(semaphore), call);
}
QUERN_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* until) {
  QUERN_PASS_ON(semaphore, until);
  return wait(hooks, object_at(semaphore), call);
}
QUERN_EXPORT int sem_post(sem_t* semaphore) noexcept {
  QUERN_PASS_ON(semaphore);
  return release(hooks, object_at(semaphore), call);
}

// C++'s futures, latches, barriers and atomic waits reach the kernel this way. As the C library's
// own does, it takes six arguments whatever the call has.
QUERN_EXPORT __attribute__((no_sanitize("address"))) long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  std::va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  const auto next = QUERN_NEXT(syscall);
  const auto call = [&] {
    if (next != nullptr)
      return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    errno = ENOSYS;
    return -1L;
  };
  const Hooks* hooks = number == SYS_futex ? hooks_for(__builtin_return_address(0)) : nullptr;
  const int operation = static_cast<int>(words[1]) & FUTEX_CMD_MASK;
  const auto object = static_cast<Object>(words[0]);
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
    return release(hooks, object, call);
  return wait(hooks, object, call, [](long result) { return result == 0 || errno == EAGAIN; });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace quern::recorder::threads
