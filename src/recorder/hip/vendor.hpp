// SPDX-License-Identifier: Apache-2.0
// AMD's names. Unlike the rest of this folder, this table is compiled into the core.
#pragma once

#include "recorder/device/vendor.hpp"

namespace quern::recorder::hip {

inline constexpr device::Vendor vendor{
    format::Backend::hip,
    // The handle is a device's number, in the lower half of a word.
    {"libamdhip64", "hipGetDevice", "hipSetDevice", "hipDeviceSynchronize", false, "", {"hip"}},
    {"hipMalloc", "hipFree", "hipStreamCreateWithFlags", "hipStreamDestroy", "hipMemsetD8Async",
     "hipStreamSynchronize"},
    {"rocprofiler-sdk", "libquern-hip.so", false, {}, "ROCP_TOOL_LIBRARIES", "librocprofiler"},
    // rocprofv3 preloads its own ROCTx. Older profilers listen to libroctx64.
    {"roctx",
     {"librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so", "libroctx64.so.4",
      "libroctx64.so"},
     "roctxRangePushA",
     "roctxRangePop",
     "roctxMarkA",
     "no ROCTx library was found. Put ROCm's lib folder in LD_LIBRARY_PATH."}};

}  // namespace quern::recorder::hip
