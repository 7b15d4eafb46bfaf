// SPDX-License-Identifier: Apache-2.0
// NVTX for the forwarder. Its headers load whichever profiler the environment names, or do nothing.
#include <nvtx3/nvToolsExt.h>

#pragma GCC visibility push(default)
extern "C" int quern_nvtx_push(const char* label) { return nvtxRangePushA(label); }
extern "C" int quern_nvtx_pop() { return nvtxRangePop(); }
extern "C" void quern_nvtx_mark(const char* label) { nvtxMarkA(label); }
#pragma GCC visibility pop
