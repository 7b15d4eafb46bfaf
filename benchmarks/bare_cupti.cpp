// SPDX-License-Identifier: Apache-2.0
// A Kokkos tool that has CUPTI record the GPU's work, and throws the records away. No tool that
// traces through CUPTI can cost less. gpu.py runs it, with libcupti.so preloaded.
#include <cupti.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = std::size_t{1} << 20U;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void CUPTIAPI take_back(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                        std::size_t /*bytes*/, std::size_t /*used_bytes*/) {
  std::free(buffer);
}

void require(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  std::fprintf(stderr, "bare_cupti: CUPTI gave error %d\n", result);
  std::exit(2);
}

}  // namespace

extern "C" void kokkosp_request_tool_settings(std::uint32_t /*count*/, bool* wants_fences) {
  *wants_fences = false;
}

extern "C" void kokkosp_init_library() {
  require(cuptiActivityRegisterCallbacks(lend, take_back));
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET})
    require(cuptiActivityEnable(kind));
}
