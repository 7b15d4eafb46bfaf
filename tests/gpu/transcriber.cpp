// SPDX-License-Identifier: Apache-2.0
// A Kokkos tool that writes down what Kokkos and CUPTI said in a real run, as a script that
// `scripted` and fake_cuda can play back. It shares no code with the recorder. To make
// fixtures/h100-kinds.script, which it writes as "transcript":
//
//   LD_PRELOAD=libcupti.so.13 KOKKOS_TOOLS_LIBS=./libtranscriber.so ./gpu_app kinds
#include <cupti.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::uint64_t now() {
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
}

std::uint64_t origin = 0;
// Steps, and finished work, by the correlation id of their driver call. They are never destroyed,
// since the driver is called while the process ends.
auto& steps = *new std::vector<std::pair<std::string, std::uint32_t>>;
auto& work = *new std::multimap<std::uint32_t, std::string>;
std::vector<std::string> labels;

std::string coded(const std::string& text) {
  std::string word;
  for (const char letter : text)
    word += letter == ' '   ? "%20"
            : letter == '%' ? "%25"
            : letter == ';' ? "%3B"
                            : std::string(1, letter);
  return word.empty() ? "%" : word;
}

template <typename... Words>
std::string line_of(const Words&... words) {
  std::ostringstream line;
  line << std::fixed << std::setprecision(3);
  ((line << words << ' '), ...);
  std::string text = line.str();
  text.back() = '\n';
  return text;
}

double microseconds(std::uint64_t moment) { return static_cast<double>(moment - origin) / 1000; }

void note(const std::string& step, std::uint32_t correlation = 0) {
  steps.emplace_back(line_of("fake at", microseconds(now())) + step, correlation);
}

void CUPTIAPI on_call(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                      const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const std::string name = call.functionName;
  if (name.find("Launch") == std::string::npos && name.find("cuMem") != 0 &&
      name.find("Synchronize") == std::string::npos)
    return;
  call.callbackSite == CUPTI_API_ENTER
      ? note(line_of("fake enter", name, call.correlationId), call.correlationId)
      : note("fake leave\n");
}

template <typename Record, typename... Rest>
void add_work(const char* kind, const Record& record, const Rest&... rest) {
  const std::uint32_t correlation = record.correlationId;
  work.emplace(correlation, line_of("fake", kind, correlation, +record.streamId,
                                    microseconds(record.start), microseconds(record.end), rest...));
}

void CUPTIAPI on_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                        std::size_t /*bytes*/, std::size_t used) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = *reinterpret_cast<CUpti_ActivityMemcpy5*>(record);
      add_work("copy", copy, +copy.bytes, +copy.copyKind);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = *reinterpret_cast<CUpti_ActivityMemset4*>(record);
      add_work("fill", fill, +fill.bytes);
    } else {
      const auto& kernel = *reinterpret_cast<CUpti_ActivityKernel9*>(record);
      add_work("kernel", kernel, coded(kernel.name), +kernel.graphId, +kernel.gridX,
               kernel.blockX * kernel.blockY, +kernel.registersPerThread,
               kernel.staticSharedMemory + kernel.dynamicSharedMemory);
    }
  }
  std::free(buffer);
}

void begin(const char* kind, const char* label, std::uint32_t device, std::uint64_t* id) {
  *id = labels.size();
  labels.push_back(std::string(kind) + " " + coded(label));
  note(line_of("begin", labels.back(), device));
}

void end(std::uint64_t id) { note(line_of("end", labels.at(id))); }

}  // namespace

extern "C" {

struct Space {
  std::array<char, 64> name;
};

void kokkosp_init_library(int /*order*/, std::uint64_t /*version*/, std::uint32_t /*count*/,
                          void* /*devices*/) {
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, on_call, nullptr);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  cuptiActivityRegisterTimestampCallback(now);
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* most) {
        *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes = 1 << 20));
        *most = 0;
      },
      on_buffer);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET})
    cuptiActivityEnable(kind);
  origin = now();
}

void kokkosp_finalize_library() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::ofstream script("transcript");
  for (const auto& [step, correlation] : steps) {
    script << step;
    for (auto [each, last] = work.equal_range(correlation); each != last; ++each)
      script << each->second;
  }
}

void kokkosp_request_tool_settings(std::uint32_t /*count*/, bool* fences) { *fences = false; }
void kokkosp_push_profile_region(const char* label) { note(line_of("push", coded(label))); }
void kokkosp_pop_profile_region() { note("pop\n"); }
void kokkosp_begin_parallel_for(const char* label, std::uint32_t device, std::uint64_t* id) {
  begin("for", label, device, id);
}
void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device, std::uint64_t* id) {
  begin("reduce", label, device, id);
}
void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device, std::uint64_t* id) {
  begin("scan", label, device, id);
}
void kokkosp_begin_fence(const char* label, std::uint32_t device, std::uint64_t* id) {
  begin("fence", label, device, id);
}
void kokkosp_end_parallel_for(std::uint64_t id) { end(id); }
void kokkosp_end_parallel_reduce(std::uint64_t id) { end(id); }
void kokkosp_end_parallel_scan(std::uint64_t id) { end(id); }
void kokkosp_end_fence(std::uint64_t id) { end(id); }
void kokkosp_begin_deep_copy(Space to_space, const char* to, const void* /*to_data*/,
                             Space from_space, const char* from, const void* /*from_data*/,
                             std::uint64_t bytes) {
  note(line_of("begin-copy", from_space.name.data(), coded(from), to_space.name.data(), coded(to),
               bytes));
}
void kokkosp_end_deep_copy() { note("end-copy\n"); }

}  // extern "C"
