// SPDX-License-Identifier: Apache-2.0
// The seam to the modules that stand in front of the C library's thread functions. The launcher
// preloads one only for a run that needs it: libquern-threads.so sees threads begin and end and
// keeps the sampler's signal from the program, and libquern-waits.so also sees threads wait.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstdint>

namespace quern::recorder::threads {

/// By default it is ignored, so one that outlives the handler, through exec, does no harm.
inline constexpr int sample_signal = SIGURG;

enum class Role : std::uint8_t { program, openmp_worker, recorder };

struct Birth {
  std::uint64_t serial = 0;  ///< from 1; zero for the main thread
  pid_t creator = 0;
  Role role = Role::program;
};

/// What threads wait on: an address or a pthread_t. Zero for one whose order is a matter of chance,
/// such as a plain mutex's.
using Object = std::uint64_t;

/// These run inside the program's allocator too, and must keep errno.
struct Hooks {
  bool (*is_recorder)() noexcept;
  void (*creating)(const Birth&) noexcept;
  void (*began)() noexcept;
  void (*ending)() noexcept;

  /// Before anything that may let another thread go on.
  void (*releasing)(Object) noexcept;

  /// Around a call that may block. `was_released` is false if it timed out.
  void (*waiting)() noexcept;
  void (*woken)(Object, bool was_released) noexcept;

  /// Before the program takes the sampler's signal for itself.
  void (*claiming_signal)() noexcept;
};

struct Module {
  std::atomic<const Hooks*> hooks;
  std::atomic<std::uint64_t> births;
  std::atomic<bool> is_sampling;

  /// Of the calling thread. It is safe in a signal handler.
  const Birth& (*birth)() noexcept;
};

inline constexpr const char* module_symbol = "quern_threads";

}  // namespace quern::recorder::threads
