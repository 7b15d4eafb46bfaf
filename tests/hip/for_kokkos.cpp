// SPDX-License-Identifier: Apache-2.0
// The rest of the stand-in for HIP: what Kokkos and the code from hipcc call. Every kernel takes 50
// µs.
#include <hip/hip_runtime_api.h>

#include <cstring>
#include <map>
#include <set>

#include "device.hpp"

using namespace stand_in;

namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  hipStream_t stream;
};
thread_local Configuration configuration;

std::map<const void*, const char*>& kernel_names() {
  static auto& names = *new std::map<const void*, const char*>;
  return names;
}

std::set<const void*> on_device;

}  // namespace

// hipcc's code calls these before main, and that is when the real HIP looks for tools.
extern "C" {
void** __hipRegisterFatBinary(const void* /*code*/) {
  static void* handle = nullptr;
  return hooks(), &handle;
}
void __hipUnregisterFatBinary() {}
void __hipRegisterVar() {}
void __hipRegisterFunction(void** /*binary*/, const void* stub, char* /*function*/,
                           const char* name) {
  kernel_names()[stub] = name;
}
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                      hipStream_t stream) {
  configuration = {grid, block, shared_bytes, stream};
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                     hipStream_t* stream) {
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(
      configuration.grid, configuration.block, configuration.shared_bytes, configuration.stream);
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void** /*arguments*/,
                           std::size_t shared_bytes, hipStream_t /*stream*/) {
  const Call call("hipLaunchKernel");
  submit({kernel_names().at(stub),
          50'000,
          1,
          {grid.x * block.x, grid.y * block.y, grid.z * block.z},
          {block.x, block.y, block.z},
          static_cast<std::uint32_t>(shared_bytes)});
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* gpu, int /*number*/) {
  *gpu = {};
  std::strcpy(gpu->name, "Stand-in MI250X");
  std::strcpy(gpu->gcnArchName, "gfx90a:sramecc+:xnack-");
  gpu->totalGlobalMem = std::size_t{64} << 30U;
  gpu->sharedMemPerBlock = gpu->maxSharedMemoryPerMultiProcessor = 65536;
  gpu->regsPerBlock = gpu->regsPerMultiprocessor = 65536;
  gpu->warpSize = 64;
  gpu->multiProcessorCount = 110;
  gpu->maxThreadsPerMultiProcessor = 2048;
  gpu->maxThreadsPerBlock = 1024;
  for (int axis = 0; axis < 3; ++axis) {
    gpu->maxThreadsDim[axis] = 1024;
    gpu->maxGridSize[axis] = axis == 0 ? 0x7FFFFFFF : 65536;
  }
  return hipSuccess;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* /*stub*/) {
  *attributes = {};
  attributes->numRegs = 32;
  attributes->maxThreadsPerBlock = 1024;
  return hipSuccess;
}

hipError_t hipMallocAsync(void** memory, std::size_t bytes, hipStream_t /*stream*/) {
  const hipError_t result = hipMalloc(memory, bytes);
  on_device.insert(*memory);
  return result;
}

hipError_t hipFreeAsync(void* memory, hipStream_t /*stream*/) {
  on_device.erase(memory);
  return hipFree(memory);
}

hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind /*kind*/,
                          hipStream_t /*stream*/) {
  // A View's data follows its header.
  const bool is_to_device =
      on_device.upper_bound(to) != on_device.lower_bound(static_cast<char*>(to) - 256);
  std::memmove(to, from, bytes);
  copy("hipMemcpyAsync", bytes, is_to_device);
  return hipSuccess;
}

hipError_t hipMemcpyToSymbol(const void* /*symbol*/, const void* /*from*/, std::size_t bytes,
                             std::size_t /*offset*/, hipMemcpyKind /*kind*/) {
  return copy("hipMemcpyToSymbol", bytes, true), hipSuccess;
}
hipError_t hipMemcpyToSymbolAsync(const void* /*symbol*/, const void* /*from*/, std::size_t bytes,
                                  std::size_t /*offset*/, hipMemcpyKind /*kind*/,
                                  hipStream_t /*stream*/) {
  return copy("hipMemcpyToSymbolAsync", bytes, true), hipSuccess;
}
hipError_t hipMemset(void* /*memory*/, int /*value*/, std::size_t bytes) {
  return fill("hipMemset", bytes), hipSuccess;
}
hipError_t hipMemsetAsync(void* /*memory*/, int /*value*/, std::size_t bytes,
                          hipStream_t /*stream*/) {
  return fill("hipMemsetAsync", bytes), hipSuccess;
}
hipError_t hipHostMalloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return hipMalloc(memory, bytes);
}
hipError_t hipMallocManaged(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return hipMalloc(memory, bytes);
}
hipError_t hipHostFree(void* memory) { return hipFree(memory); }
hipError_t hipMemAdvise(const void* /*memory*/, std::size_t /*bytes*/, hipMemoryAdvise /*advice*/,
                        int /*gpu*/) {
  return hipSuccess;
}
hipError_t hipGetDeviceCount(int* count) { return *count = gpu_count, hipSuccess; }
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, 0); }
hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* gpu) {
  return *gpu = stream != nullptr ? *reinterpret_cast<int*>(stream) : current_gpu, hipSuccess;
}
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return *event = reinterpret_cast<hipEvent_t>(&on_device), hipSuccess;
}
hipError_t hipEventRecord(hipEvent_t /*event*/, hipStream_t /*stream*/) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t /*event*/) { return hipStreamSynchronize(nullptr); }
hipError_t hipEventDestroy(hipEvent_t /*event*/) { return hipSuccess; }
hipError_t hipGetLastError() { return hipSuccess; }
const char* hipGetErrorName(hipError_t /*error*/) { return "an error"; }
const char* hipGetErrorString(hipError_t /*error*/) { return "of the stand-in"; }
