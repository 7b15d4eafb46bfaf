// SPDX-License-Identifier: Apache-2.0
// NVTX for the forwarder. Its headers load whichever profiler the environment names, or do nothing.
#include <nvtx3/nvToolsExt.h>

#include "recorder/export.hpp"

QUERN_EXPORT int quern_nvtx_push(const char* label) { return nvtxRangePushA(label); }
QUERN_EXPORT int quern_nvtx_pop() { return nvtxRangePop(); }
QUERN_EXPORT void quern_nvtx_mark(const char* label) { nvtxMarkA(label); }
