// SPDX-License-Identifier: Apache-2.0
// Calls the CUDA driver, which the module does not link.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace quern::recorder::cuda {

/// Returns whether the function exists and succeeded.
template <typename Function, typename... Arguments>
bool call_driver(void* driver, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(dlsym(driver, name));
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

}  // namespace quern::recorder::cuda
