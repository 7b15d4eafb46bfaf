// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/empty_kernel.hpp"

#include "recorder/cuda/driver.hpp"

namespace quern::recorder::cuda {
namespace {

constexpr const char* source =
    ".version 6.0\n.target sm_70\n.address_size 64\n.visible .entry quern_empty_kernel() { ret; "
    "}\n";
constexpr int launches = 31;

}  // namespace

void run_empty_kernels(void* driver) {
  // Without a context this fails, as it does where the driver cannot compile.
  CUmodule module = nullptr;
  if (!call_driver<decltype(cuModuleLoadData)>(driver, "cuModuleLoadData", &module, source)) return;
  CUfunction kernel = nullptr;
  CUstream stream = nullptr;
  if (call_driver<decltype(cuModuleGetFunction)>(driver, "cuModuleGetFunction", &kernel, module,
                                                 empty_kernel_name.data()) &&
      call_driver<decltype(cuStreamCreate)>(driver, "cuStreamCreate", &stream,
                                            CU_STREAM_NON_BLOCKING)) {
    for (int launch = 0; launch < launches; ++launch) {
      call_driver<decltype(cuLaunchKernel)>(driver, "cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U,
                                            1U, 0U, stream, nullptr, nullptr);
    }
    call_driver<decltype(cuStreamSynchronize)>(driver, "cuStreamSynchronize", stream);
    call_driver<decltype(cuStreamDestroy)>(driver, "cuStreamDestroy_v2", stream);
  }
  call_driver<decltype(cuModuleUnload)>(driver, "cuModuleUnload", module);
}

}  // namespace quern::recorder::cuda
