// SPDX-License-Identifier: Apache-2.0
// How a wrapper of the thread modules finds the function that the program would have reached.
//
// No wrapper has anything to destroy: a cancelled thread is unwound through them, by the program's
// C++ runtime and not by the module's own.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string_view>

/// In a wrapper of the given function. Null if there is none, and for a call from within the search
/// itself, which may allocate.
#define QUERN_NEXT(function) reinterpret_cast<decltype(&(function))>(next_at<index_of(#function)>())

namespace quern::recorder::threads {

// clang-format off
inline constexpr std::array wrapped_names{
    "pthread_create", "pthread_join", "pthread_mutex_lock", "pthread_mutex_unlock",
    "pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "pthread_rwlock_unlock",
    "pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_barrier_wait",
    "sem_wait", "sem_timedwait", "sem_post", "syscall",
    "sigaction", "signal", "__sysv_signal", "signalfd", "sigtimedwait", "sigwaitinfo", "sigwait",
    "sigsuspend", "pselect", "ppoll", "__ppoll_chk", "epoll_pwait", "epoll_pwait2",
    "sigaltstack"};
// clang-format on

constexpr std::size_t index_of(std::string_view name) {
  std::size_t index = 0;
  while (name != wrapped_names.at(index)) ++index;
  return index;
}

inline std::array<std::atomic<void*>, wrapped_names.size()> nexts{};

void* find_next(std::size_t index) noexcept;

template <std::size_t index>
void* next_at() noexcept {
  void* next = nexts[index].load(std::memory_order_relaxed);
  return next != nullptr ? next : find_next(index);
}

}  // namespace quern::recorder::threads
