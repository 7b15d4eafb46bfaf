// SPDX-License-Identifier: Apache-2.0
// Calls a function of CUPTI's profiler, which an older CUPTI may lack.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "recorder/cuda/cupti.hpp"

namespace quern::recorder::cuda {

/// Its message is the reason for the user, with the fix.
class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename Parameters>
CUptiResult call_by_name(const Cupti& cupti, const char* name, Parameters& parameters) {
  void* function = dlsym(cupti.library, name);
  if (function == nullptr)
    throw Refusal(cupti.path + " is older than CUDA 12.6; name a newer CUPTI with --cupti");
  return reinterpret_cast<CUptiResult (*)(Parameters*)>(function)(&parameters);
}

inline void require_success(const Cupti& cupti, const char* name, CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Refusal(
        "the driver keeps them for administrators, who can allow them with its option "
        "NVreg_RestrictProfilingToAdminUsers=0");
  }
  if (result == CUPTI_ERROR_HARDWARE_BUSY)
    throw Refusal(
        "another process on that card has them, such as another rank or a monitor like DCGM");
  const char* reason = "an unknown error";
  cupti.cuptiGetResultString(result, &reason);
  throw Refusal(std::string(name) + " failed with " + reason);
}

/// A struct of parameters, with its size set and all else zero.
#define QUERN_PARAMETERS(Type)             \
  [] {                                     \
    Type blank{};                          \
    blank.structSize = Type##_STRUCT_SIZE; \
    return blank;                          \
  }()

/// Throws Refusal.
#define QUERN_CALL(cupti, function, parameters) \
  require_success(                              \
      cupti, #function,                         \
      static_cast<decltype(function(&(parameters)))>(call_by_name(cupti, #function, parameters)))

}  // namespace quern::recorder::cuda
