// SPDX-License-Identifier: Apache-2.0
// Stands in for what quern itself calls of HIP. Device memory is the host's. It
// also takes a script's "fake" steps, whose times are nanoseconds:
//
//   launch KERNEL LENGTH [QUEUE]    1,000 threads in blocks of 256
//   graph LENGTH                    two kernels from one call
//   start, copy BYTES, fill BYTES, wait, gpu NUMBER
//   replay KERNEL|to-device|to-host QUEUE START END
//                                   with times from `origin`; its record waits for `release INDEX`
//   origin FROM_NOW, at TIME
//   spoil HOW, delay TIME, shut-down-sdk
//
// FAKE_HIP_MEMORY=none makes allocations fail.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "device.hpp"

using namespace stand_in;

namespace {

constexpr int clock_khz = 25'000;
constexpr std::size_t page_bytes = 65536;

int wait(const char* function) {
  const Call call(function);
  wait_for_gpu();
  return 0;
}

}  // namespace

extern "C" {

int hipInit(unsigned /*flags*/) { return hooks(), 0; }
int hipGetDevice(int* gpu) { return *gpu = current_gpu, 0; }
int hipSetDevice(int gpu) { return current_gpu = gpu, 0; }
int hipDeviceSynchronize() { return wait("hipDeviceSynchronize"); }
int hipStreamSynchronize(void* /*stream*/) { return wait("hipStreamSynchronize"); }
int hipStreamCreateWithFlags(void** stream, unsigned /*flags*/) {
  return *stream = new int(current_gpu), 0;
}
int hipStreamDestroy(void* stream) { return delete static_cast<int*>(stream), 0; }
int hipRuntimeGetVersion(int* version) { return *version = 60'200'000, 0; }
int hipDeviceGetName(char* name, int room, int /*gpu*/) {
  return std::strncpy(name, "Stand-in MI250X", static_cast<std::size_t>(room)), 0;
}

int hipDeviceGetAttribute(int* value, int attribute, int /*gpu*/) {
  constexpr int wall_clock_rate = 10017;
  *value = attribute == wall_clock_rate ? clock_khz : 1;
  return 0;
}

// The size stands on a page before the memory.
int hipMalloc(void** memory, std::size_t bytes) {
  constexpr int out_of_memory = 2;
  const Call call("hipMalloc");
  if (std::getenv("FAKE_HIP_MEMORY") != nullptr) return out_of_memory;
  void* pages = mmap(nullptr, page_bytes + bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return out_of_memory;
  *static_cast<std::size_t*>(pages) = page_bytes + bytes;
  *memory = static_cast<char*>(pages) + page_bytes;
  return 0;
}

int hipFree(void* memory) {
  const Call call("hipFree");
  void* pages = memory != nullptr ? static_cast<char*>(memory) - page_bytes : nullptr;
  return pages != nullptr ? munmap(pages, *static_cast<std::size_t*>(pages)) : 0;
}

int hipMemsetD8Async(void* /*memory*/, unsigned char /*value*/, std::size_t bytes,
                     void* /*stream*/) {
  return fill("hipMemsetD8Async", bytes), 0;
}
int hipMemcpyHtoD(void* /*to*/, const void* /*from*/, std::size_t bytes) {
  return copy("hipMemcpyHtoD", bytes, true), 0;
}

// The only module is that of quern doctor, whose kernel spins for the ticks that it is given.
int hipModuleLoadData(void** /*module*/, const void* /*image*/) { return 0; }
int hipModuleGetFunction(const void** function, void* /*module*/, const char* name) {
  return *function = name, 0;
}

int hipModuleLaunchKernel(const char* function, unsigned /*x*/, unsigned /*y*/, unsigned /*z*/,
                          unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/,
                          unsigned /*shared*/, void* /*stream*/, void** arguments,
                          void** /*extra*/) {
  const Call call("hipModuleLaunchKernel");
  submit({function, 2'000 + *static_cast<std::uint64_t*>(*arguments) * 1'000'000 / clock_khz});
  return 0;
}

void fake_step(const std::vector<std::string>& words) {
  static Nanoseconds origin = 0;
  const std::string& step = words.at(1);
  const auto number = [&](std::size_t index) { return std::stoull(words.at(index)); };
  if (step == "launch") {
    const Call call("hipLaunchKernel");
    submit(
        {words.at(2), number(3), words.size() > 4 ? number(4) : 1, {1000, 1, 1}, {256, 1, 1}, 512});
  } else if (step == "graph") {
    const Call call("hipGraphLaunch");
    for (const char* node : {"first_node", "second_node"}) submit({node, number(2)});
  } else if (step == "replay") {
    const bool is_copy = words.at(2) == "to-device" || words.at(2) == "to-host";
    const Call call(is_copy ? "hipMemcpyAsync" : "hipLaunchKernel");
    Work work{is_copy ? "" : words.at(2), number(5) - number(4), number(3)};
    work.is_to_device = words.at(2) == "to-device";
    work.start = origin + number(4);
    submit(work);
  }
  if (step == "start") hipInit(0);
  if (step == "copy") copy("hipMemcpyAsync", number(2), true);
  if (step == "fill") fill("hipMemsetAsync", number(2));
  if (step == "wait") hipDeviceSynchronize();
  if (step == "gpu") hipSetDevice(static_cast<int>(number(2)));
  if (step == "origin") origin = now() + number(2);
  if (step == "at") sleep_until(origin + number(2));
  if (step == "release") release(number(2));
  if (step == "spoil") spoil_records(words.at(2));
  if (step == "delay") delay_records(number(2));
  if (step == "shut-down-sdk" && hooks().shut_down != nullptr) hooks().shut_down();
}

}  // extern "C"
