// SPDX-License-Identifier: Apache-2.0
// Watches Kokkos' table of callbacks, in which a library may put its own functions in the place of
// the recorder's. The recorder then shares those entries, and declares what it may have missed.
//
// If Kokkos is a shared library, its setters are wrapped and nothing is missed. Otherwise a change
// is noticed at the next event that leaves the hot path, or at the end.
#pragma once

#include "recorder/loader/object.hpp"

namespace quern::recorder {
class Recording;
}

namespace quern::recorder::kokkos {

void wrap_callback_setters(const loader::Object& library);

/// For the thread that initialises Kokkos, with the address of any of Kokkos' functions.
void watch_callbacks(loader::Address in_kokkos);

/// These two must be called inside `record()`. The first is cheap.
void glance_at_callbacks(Recording& recording);
void stop_watching_callbacks(Recording& recording);

}  // namespace quern::recorder::kokkos
