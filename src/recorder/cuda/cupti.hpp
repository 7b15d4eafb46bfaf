// SPDX-License-Identifier: Apache-2.0
// CUPTI, found while the program runs, so that one build serves CUDA 12 and 13 wherever they are
// installed. Both lay out alike all that the module reads.
#pragma once

#include <cupti.h>

#include <string>

namespace quern::recorder::cuda {

#define QUERN_CUPTI_FUNCTIONS(X)            \
  X(cuptiActivityDisable)                   \
  X(cuptiActivityEnable)                    \
  X(cuptiActivityFlushAll)                  \
  X(cuptiActivityGetNextRecord)             \
  X(cuptiActivityGetNumDroppedRecords)      \
  X(cuptiActivityRegisterCallbacks)         \
  X(cuptiActivityRegisterTimestampCallback) \
  X(cuptiEnableCallback)                    \
  X(cuptiFinalize)                          \
  X(cuptiGetCallbackName)                   \
  X(cuptiGetResultString)                   \
  X(cuptiGetVersion)                        \
  X(cuptiSubscribe)                         \
  X(cuptiUnsubscribe)

struct Cupti {
  void* driver = nullptr;
  void* library = nullptr;
  std::string path;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name
#define QUERN_DECLARE(function) decltype(&::function) function = nullptr;
  QUERN_CUPTI_FUNCTIONS(QUERN_DECLARE)
#undef QUERN_DECLARE
};

/// Uses `chosen_path` if that is not empty. Throws std::runtime_error, with the reason and the fix.
Cupti load_cupti(const std::string& chosen_path);

}  // namespace quern::recorder::cuda
