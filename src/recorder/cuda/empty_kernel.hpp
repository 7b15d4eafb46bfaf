// SPDX-License-Identifier: Apache-2.0
// CUPTI's time for a kernel includes starting and draining it, about a microsecond that the
// kernel's own clock cannot see. The time of an empty kernel measures that, so that the report can
// set it apart.
#pragma once

#include <string_view>

namespace quern::recorder::cuda {

inline constexpr std::string_view empty_kernel_name = "quern_empty_kernel";

/// Runs it a few times on a stream of its own, and waits for that stream. Does nothing if this
/// thread has no context, and leaves nothing behind.
void run_empty_kernels(void* driver);

}  // namespace quern::recorder::cuda
