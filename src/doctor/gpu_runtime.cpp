// SPDX-License-Identifier: Apache-2.0
#include "doctor/gpu_runtime.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "interop/libraries.hpp"

namespace quern::doctor {
namespace {

using format::Backend;
using interop::Word;

constexpr const char* spin_for_cuda = R"(.version 6.0
.target sm_60
.address_size 64
.visible .entry quern_spin(.param .u64 ticks) {
  .reg .u64 until, now;
  .reg .pred is_early;
  ld.param.u64 until, [ticks];
  mov.u64 now, %globaltimer;
  add.u64 until, until, now;
again:
  mov.u64 now, %globaltimer;
  setp.lt.u64 is_early, now, until;
  @is_early bra again;
  ret;
})";

constexpr const char* spin_for_hip = R"(extern "C" __global__ void quern_spin(long long ticks) {
  const long long until = wall_clock64() + ticks;
  while (wall_clock64() < until) {}
})";

template <typename... Arguments>
void call_in(void* library, const char* name, Arguments... arguments) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(fmt::format("{} is missing", name));
  if (const int error = interop::call_with_words(function, arguments...))
    throw std::runtime_error(fmt::format("{} gave error {}", name, error));
}

void* open_first(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)) return library;
  }
  throw std::runtime_error(fmt::format("{} was not found", format::file_name_of(paths.back())));
}

std::filesystem::path file_with(void* library, const char* function) {
  Dl_info info{};
  return dladdr(dlsym(library, function), &info) != 0 ? info.dli_fname : "";
}

// It compiles for the current device.
std::vector<char> compile_for_hip(void* hip) {
  int version = 0;
  call_in(hip, "hipRuntimeGetVersion", &version);
  const std::string name = fmt::format("libhiprtc.so.{}", version / 10'000'000);
  void* compiler = open_first({file_with(hip, "hipInit").replace_filename(name), name});
  Word program = 0;
  std::size_t bytes = 0;
  call_in(compiler, "hiprtcCreateProgram", &program, spin_for_hip, "spin.hip", 0, 0, 0);
  call_in(compiler, "hiprtcCompileProgram", program, 0, 0);
  call_in(compiler, "hiprtcGetCodeSize", program, &bytes);
  std::vector<char> code(bytes);
  call_in(compiler, "hiprtcGetCode", program, code.data());
  call_in(compiler, "hiprtcDestroyProgram", &program);
  return code;
}

}  // namespace

template <typename... Arguments>
void GpuRuntime::call(const char* cuda_name, const char* hip_name, Arguments... arguments) const {
  call_in(library_, backend_ == Backend::cuda ? cuda_name : hip_name, arguments...);
}

void GpuRuntime::load_kernel(const void* image) {
  Word module = 0;
  call("cuModuleLoadData", "hipModuleLoadData", &module, image);
  call("cuModuleGetFunction", "hipModuleGetFunction", &kernel_, module, "quern_spin");
}

void GpuRuntime::start_cuda() {
  library_ = open_first({"libcuda.so.1"});
  Word context = 0;
  call_in(library_, "cuInit", 0);
  call_in(library_, "cuDevicePrimaryCtxRetain", &context, 0);
  call_in(library_, "cuCtxSetCurrent", context);
  load_kernel(spin_for_cuda);
}

void GpuRuntime::start_hip(const std::vector<std::string>& libraries) {
  backend_ = Backend::hip;
  std::vector<std::string> paths;
  std::copy_if(libraries.begin(), libraries.end(), std::back_inserter(paths),
               interop::is_hip_runtime);
  if (const char* rocm = std::getenv("ROCM_PATH"))
    paths.push_back(fmt::format("{}/lib/libamdhip64.so", rocm));
  paths.insert(paths.end(), {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                             "/opt/rocm/lib/libamdhip64.so"});
  library_ = open_first(paths);
  call_in(library_, "hipInit", 0);
  call_in(library_, "hipSetDevice", 0);
  constexpr int wall_clock_rate = 10017;
  int khz = 0;
  call_in(library_, "hipDeviceGetAttribute", &khz, wall_clock_rate, 0);
  ticks_per_ns_ = khz / 1e6;
  // HIP reads the code only when it is first needed.
  static const std::vector<char> code = compile_for_hip(library_);
  load_kernel(code.data());
}

GpuRuntime::GpuRuntime(const std::vector<std::string>& libraries) {
  if (std::any_of(libraries.begin(), libraries.end(), interop::is_hip_runtime)) {
    start_hip(libraries);
    return;
  }
  // The recorder looks for CUPTI beside these.
  for (const std::string& path : libraries) open_first({path});
  try {
    start_cuda();
  } catch (const std::runtime_error& without_cuda) {
    try {
      start_hip({});
    } catch (const std::runtime_error& without_hip) {
      throw std::runtime_error(fmt::format("{}, and {}", without_cuda.what(), without_hip.what()));
    }
  }
}

std::string GpuRuntime::description() const {
  std::array<char, 256> name{};
  int version = 0;
  call("cuDeviceGetName", "hipDeviceGetName", name.data(), name.size() - 1, 0);
  call("cuDriverGetVersion", "hipRuntimeGetVersion", &version);
  if (backend_ == Backend::cuda)
    return fmt::format("{}, with a driver for CUDA {}.{}", name.data(), version / 1000,
                       version / 10 % 100);
  return fmt::format("{}, with HIP {}.{} at {}", name.data(), version / 10'000'000,
                     version / 100'000 % 100, file_with(library_, "hipInit").string());
}

void GpuRuntime::spin(std::chrono::nanoseconds time) const {
  auto ticks = static_cast<std::int64_t>(static_cast<double>(time.count()) * ticks_per_ns_);
  std::array<void*, 1> arguments{&ticks};
  call("cuLaunchKernel", "hipModuleLaunchKernel", kernel_, 1, 1, 1, 1, 1, 1, 0, 0, arguments.data(),
       0);
}

Word GpuRuntime::allocate(std::size_t bytes) const {
  Word memory = 0;
  call("cuMemAlloc_v2", "hipMalloc", &memory, bytes);
  return memory;
}

void GpuRuntime::copy_to_device(Word to, const std::vector<char>& from) const {
  call("cuMemcpyHtoD_v2", "hipMemcpyHtoD", to, from.data(), from.size());
}

void GpuRuntime::wait() const { call("cuCtxSynchronize", "hipDeviceSynchronize"); }

}  // namespace quern::doctor
