// SPDX-License-Identifier: Apache-2.0
// Gives each thread a stack for signal handlers, so that a sample needs no room on the stack that
// it interrupts. That may be a fibre's, with only a few hundred bytes to spare.
#pragma once

namespace quern::recorder::threads {

/// For the calling thread. The main thread gets its stack as the module is loaded.
void open_signal_stack() noexcept;
void close_signal_stack() noexcept;

}  // namespace quern::recorder::threads
