// SPDX-License-Identifier: Apache-2.0
// The functions that Coz's header looks for. Under Coz itself, they are left to it.
#include <dlfcn.h>

#include "recorder/causal/thread_delays.hpp"
#include "recorder/entry.hpp"
#include "recorder/threads/watch.hpp"

namespace quern::recorder::causal {
namespace {

template <typename Function>
Function* cozs_own(const char* name) {
  const int saved_errno = errno;
  void* next = dlsym(RTLD_NEXT, name);
  if (next == nullptr) dlerror();  // which the program must not find
  errno = saved_errno;
  return reinterpret_cast<Function*>(next);
}

}  // namespace

/// The program adds to the count itself, so nobody hears of a visit until they look.
QUERN_EXPORT void* _coz_get_counter(int type, const char* name) {
  if (auto* own = cozs_own<void*(int, const char*)>(__func__)) return own(type, name);
  format::Progress* point = nullptr;
  if (type < 1 || type > static_cast<int>(format::PointKind::end)) return nullptr;
  record([&](Recording& recording, ThreadState& /*thread*/) {
    recording.points().is_any_lent = true;
    point = recording.points().find_or_add(static_cast<format::PointKind>(type), text_of(name));
  });
  return point != nullptr ? &point->visits : nullptr;
}

QUERN_EXPORT void _coz_add_delays() {
  static auto* const own = cozs_own<void()>(__func__);
  if (own != nullptr) return own();
  if (Recording* recording = is_inside_recorder() ? nullptr : running_recording())
    ThreadDelays::with_own(*recording, [](ThreadDelays& delays) { delays.catch_up(); });
}

QUERN_EXPORT void _coz_pre_block() {
  static auto* const own = cozs_own<void()>(__func__);
  own != nullptr ? own() : threads::begin_wait();
}

QUERN_EXPORT void _coz_post_block(int was_released) {
  static auto* const own = cozs_own<void(int)>(__func__);
  own != nullptr ? own(was_released) : threads::end_wait(0, was_released != 0);
}

}  // namespace quern::recorder::causal
