// SPDX-License-Identifier: Apache-2.0
// What the wrappers of the thread modules share.
//
// No wrapper has anything to destroy: a cancelled thread is unwound through them, by the program's
// C++ runtime and not by the module's own.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "recorder/threads/module.hpp"

#define QUERN_WRAPPER extern "C" __attribute__((visibility("default")))

namespace quern::recorder::threads {

/// Null if nobody listens, or if `caller` is in the OpenMP runtime: a team counts as one thread.
const Hooks* hooks_for(const void* caller) noexcept;

/// The definition that the program would have reached. Null only for a call from within the search
/// itself, which may allocate.
void* find_next(const char* name) noexcept;

template <typename Function>
Function* next_of(std::atomic<Function*>& known, const char* name) noexcept {
  Function* next = known.load(std::memory_order_relaxed);
  if (next == nullptr) known = next = reinterpret_cast<Function*>(find_next(name));
  return next;
}

}  // namespace quern::recorder::threads
