// SPDX-License-Identifier: Apache-2.0
// NVIDIA's names. Unlike the rest of this folder, this table is compiled into the core.
#pragma once

#include "recorder/device/vendor.hpp"

namespace quern::recorder::cuda {

inline constexpr device::Vendor vendor{
    format::Backend::cuda,
    // The handle is a context.
    {"libcuda",
     "cuCtxGetCurrent",
     "cuCtxSetCurrent",
     "cuCtxSynchronize",
     true,
     "libcudart",
     {"cu", "cuda"}},
    {"cuMemAlloc_v2", "cuMemFree_v2", "cuStreamCreate", "cuStreamDestroy_v2", "cuMemsetD8Async",
     "cuStreamSynchronize"},
    {"CUPTI",
     "libquern-cuda.so",
     true,
     {"cuptiSubscribe", "cuptiSubscribe_v2", "cuptiActivityRegisterCallbacks",
      "cuptiActivityRegisterTimestampCallback", "cuptiActivityEnable", "cuptiActivityEnableAndDump",
      "cuptiActivityEnableContext", "cuptiActivityDisable", "cuptiActivitySetAttribute",
      "cuptiGetTimestamp", "cuptiProfilerInitialize", "cuptiFinalize"},
     nullptr,
     ""},
    // NVTX is a set of headers, which the module is compiled with.
    {"nvtx",
     {},
     "quern_nvtx_push",
     "quern_nvtx_pop",
     "quern_nvtx_mark",
     "NVTX needs a quern that was built with the CUDA toolkit."}};

}  // namespace quern::recorder::cuda
