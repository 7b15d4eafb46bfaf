// SPDX-License-Identifier: Apache-2.0
// Stands in for what a fence needs of the CUDA driver and the HIP runtime. Its file's name says
// which it is. It takes a script's "fake" steps:
//
//   block, release          work that ends only when the program lets it
//   capture, end-capture    the second prints whether a fence spoiled the capture
//   print-fences
#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

std::atomic<bool> is_blocked{false};
std::atomic<bool> is_captured{false};
std::atomic<bool> is_spoiled{false};
std::atomic<int> fences{0};

int synchronise() {
  ++fences;
  if (is_captured) is_spoiled = true;
  while (is_blocked) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return 0;
}

int begin_capture() {
  is_captured = true;
  return 0;
}

int end_capture() {
  is_captured = false;
  return 0;
}

using Function = int (*)();

// As CUDA's runtime does, it asks the driver for its functions.
int call(const std::string& cuda_name, const char* hip_name) {
  void* function = dlsym(RTLD_DEFAULT, hip_name);
  if (const auto find = reinterpret_cast<int (*)(const char*, void**)>(
          dlsym(RTLD_DEFAULT, "cuGetProcAddress_v2")))
    find(cuda_name.c_str(), &function);
  return reinterpret_cast<Function>(function)();
}

}  // namespace

extern "C" {

void fake_step(const std::vector<std::string>& words) {
  const std::string& step = words.at(1);
  if (step == "block" || step == "release") is_blocked = step == "block";
  if (step == "capture") call("cuStreamBeginCapture", "hipStreamBeginCapture");
  if (step == "end-capture") {
    call("cuStreamEndCapture", "hipStreamEndCapture");
    std::puts(is_spoiled ? "spoiled" : "captured");
  }
  if (step == "print-fences") std::printf("%d device fences\n", fences.load());
}

#ifdef AS_HIP
int hipGetDevice(int* device) { return *device = 0; }
int hipSetDevice(int device) { return device; }
int hipDeviceSynchronize() { return synchronise(); }
int hipStreamBeginCapture() { return begin_capture(); }
int hipStreamEndCapture() { return end_capture(); }
#else
int cuCtxGetCurrent(void** context) {
  *context = &fences;
  return 0;
}
int cuCtxSetCurrent(void* context) { return context == &fences ? 0 : 1; }
int cuCtxSynchronize() { return synchronise(); }
int cuGetProcAddress_v2(const char* name, void** function) {
  *function = reinterpret_cast<void*>(std::string(name) == "cuStreamBeginCapture" ? begin_capture
                                                                                  : end_capture);
  return 0;
}
#endif

}  // extern "C"
