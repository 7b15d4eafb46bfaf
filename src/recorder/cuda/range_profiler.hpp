// SPDX-License-Identifier: Apache-2.0
// Reads counters through CUPTI's range profiler, which came with CUDA 12.6. A range holds one
// launch, and has only the counters that fit in one pass, so that no kernel is ever replayed.
#pragma once

#include "recorder/cuda/cupti.hpp"
#include "recorder/device/module.hpp"

namespace quern::recorder::cuda {

device::CounterAccess counter_access(const Cupti& cupti);

/// Whether this thread is in one of those functions, so that its driver calls are not the
/// program's.
bool is_reading_counters();

/// The profiler runs a kernel of its own for each range.
bool is_profilers_work(const device::Activity& activity);

}  // namespace quern::recorder::cuda
