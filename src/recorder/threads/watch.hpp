// SPDX-License-Identifier: Apache-2.0
// Hears from a thread module, and tells the sampler, the causal experiments and the trace.
#pragma once

#include "recorder/threads/module.hpp"

namespace quern::recorder::threads {

/// Does nothing if no module was preloaded.
void watch();

/// Whether every thread has a signal stack with room for a sample. Only a module sees to that.
bool has_signal_stacks() noexcept;

/// While it is true, the module keeps samples' signals from the program's waits.
void set_sampling(bool is_sampling) noexcept;

/// Of the calling thread. With no module, every thread seems to be the main one.
Birth own_birth() noexcept;

std::uint64_t birth_count() noexcept;

/// Releases whoever joins the calling thread. It must still have its state.
void trace_end() noexcept;

/// For a wait that the program announces itself.
void begin_wait() noexcept;
void end_wait(Object object, bool was_released) noexcept;

}  // namespace quern::recorder::threads
