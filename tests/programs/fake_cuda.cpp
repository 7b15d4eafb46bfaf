// SPDX-License-Identifier: Apache-2.0
// Stands in for the CUDA driver, CUPTI and an NVTX profiler, and takes a script's "fake" steps:
//
//   at MICROSECONDS                       waits for that moment
//   enter FUNCTION CORRELATION, leave     a call into the driver
//   call FUNCTION CORRELATION             both at once
//   kernel CORRELATION STREAM START END SYMBOL [GRAPH GRID BLOCK REGISTERS SHARED]
//   copy CORRELATION STREAM START END BYTES [CUPTI'S KIND OF COPY]
//   fill CORRELATION STREAM START END BYTES
//   run SYMBOL MICROSECONDS GRID BLOCK [REGISTERS SHARED]   launches a kernel, and waits for it
//   drop RECORDS
//   subscribe                             as a program that uses CUPTI itself; prints the result
//
// A stream is DEVICE * 1000 + its id. Moments need quern's --clock=monotonic. They count from when
// tracing starts, however long that takes: no real tracer reports work from before then.
#include <cupti.h>
#include <dlfcn.h>
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "fake_counters.hpp"

namespace {

constexpr std::size_t record_bytes = sizeof(CUpti_ActivityKernel9);
constexpr std::array functions{"",
                               "cuLaunchKernel",
                               "cuGraphLaunch",
                               "cuMemcpyAsync",
                               "cuMemcpy",
                               "cuMemcpyHtoD_v2",
                               "cuMemsetD8Async",
                               "cuMemAlloc_v2",
                               "cuCtxSynchronize_v2",
                               "cuStreamSynchronize",
                               "cuCtxGetCurrent"};

std::uint64_t now() {
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
}

struct Record {
  std::uint64_t end;
  std::array<std::uint8_t, record_bytes> finished;
  std::array<std::uint8_t, record_bytes> unfinished;
};

struct State {
  std::uint64_t origin = now();
  std::mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  std::array<bool, functions.size()> is_enabled{};
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::uint8_t* buffer = nullptr;
  std::size_t buffer_bytes = 0;
  std::vector<Record> records;
  std::set<std::string> symbols;
  std::size_t dropped = 0;
};
State& state = *new State;

CUptiResult unless_refusing(const char* what, CUptiResult refusal) {
  const char* refused = std::getenv("FAKE_CUPTI_REFUSES");
  return refused != nullptr && std::strcmp(refused, what) == 0 ? refusal : CUPTI_SUCCESS;
}

void hold_a_buffer() {
  std::size_t most_records = 0;
  if (state.buffer == nullptr) state.request(&state.buffer, &state.buffer_bytes, &most_records);
}

class Step {
 public:
  explicit Step(const std::vector<std::string>& words) : words_(words) {}

  void take() const {
    const std::string& what = words_.at(1);
    if (what == "at") {
      while (now() < moment(2)) {
      }
    }
    if (what == "subscribe") {
      const auto subscribe =
          reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(RTLD_DEFAULT, "cuptiSubscribe"));
      std::printf("%d\n", static_cast<int>(subscribe(nullptr, nullptr, nullptr)));
    }
    if (what == "run") return run();
    if (what == "enter" || what == "call") call_back(CUPTI_API_ENTER);
    if (what == "leave" || what == "call") call_back(CUPTI_API_EXIT);
    const std::lock_guard lock(state.mutex);
    if (what == "drop") state.dropped += number(2);
    if (what == "kernel") add_kernel();
    if (what == "fill") add_transfer(CUpti_ActivityMemset4{}, CUPTI_ACTIVITY_KIND_MEMSET);
    if (what != "copy") return;
    CUpti_ActivityMemcpy5 copy{};
    copy.copyKind = static_cast<std::uint8_t>(number(7));
    add_transfer(copy, CUPTI_ACTIVITY_KIND_MEMCPY);
  }

 private:
  [[nodiscard]] std::uint32_t number(std::size_t index) const {
    return index < words_.size() ? static_cast<std::uint32_t>(std::stoul(words_[index])) : 0;
  }
  [[nodiscard]] std::uint64_t moment(std::size_t index) const {
    return state.origin + static_cast<std::uint64_t>(1000 * std::stod(words_.at(index)));
  }

  void run() const {
    static std::atomic<std::uint32_t> launches{1'000'000};
    const std::string correlation = std::to_string(++launches);
    const std::vector<std::string> call{"fake",       "",           "cuLaunchKernel", correlation,
                                        words_.at(2), words_.at(4), words_.at(5)};
    Step(call).call_back(CUPTI_API_ENTER);
    const std::uint64_t start = (now() - state.origin) / 1000 + 1;
    const std::uint64_t end = start + number(3);
    fake_count_launch(number(4));
    std::vector<std::string> kernel{
        "fake",       "", correlation, "7", std::to_string(start), std::to_string(end),
        words_.at(2), "0"};
    kernel.insert(kernel.end(), words_.begin() + 4, words_.end());
    std::this_thread::sleep_for(std::chrono::microseconds(number(3) + 1));
    {
      const std::lock_guard lock(state.mutex);
      Step(kernel).add_kernel();
    }
    Step(call).call_back(CUPTI_API_EXIT);
  }

  void call_back(CUpti_ApiCallbackSite site) const {
    static thread_local std::uint64_t correlation_data = 0;
    static thread_local std::size_t id = 0;
    if (site == CUPTI_API_ENTER)
      id = static_cast<std::size_t>(std::find(functions.begin(), functions.end(), words_.at(2)) -
                                    functions.begin());
    if (id == functions.size() || !state.is_enabled.at(id)) return;
    CUpti_CallbackData data{};
    data.callbackSite = site;
    data.functionName = functions.at(id);
    data.correlationId = number(3);
    data.correlationData = &correlation_data;
    const cuLaunchKernel_params launch{nullptr, number(5), 1,       1,       number(6), 1,
                                       1,       0,         nullptr, nullptr, nullptr};
    data.functionParams = &launch;
    data.symbolName = words_.size() > 4 ? words_[4].c_str() : nullptr;
    state.callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, static_cast<CUpti_CallbackId>(id), &data);
  }

  void add_kernel() const {
    CUpti_ActivityKernel9 kernel{};
    kernel.name = state.symbols.insert(words_.at(6)).first->c_str();
    kernel.graphId = number(7);
    kernel.gridX = static_cast<std::int32_t>(number(8));
    kernel.blockX = static_cast<std::int32_t>(number(9));
    kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
    kernel.registersPerThread = static_cast<std::uint16_t>(number(10));
    kernel.dynamicSharedMemory = static_cast<std::int32_t>(number(11));
    add(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }

  template <typename Activity>
  void add_transfer(Activity transfer, CUpti_ActivityKind kind) const {
    transfer.bytes = number(6);
    add(transfer, kind);
  }

  template <typename Activity>
  void add(Activity activity, CUpti_ActivityKind kind) const {
    if (state.callback == nullptr) return;
    Record& record = state.records.emplace_back();
    activity.kind = kind;
    activity.correlationId = number(2);
    activity.deviceId = number(3) / 1000;
    activity.streamId = number(3) % 1000;
    std::memcpy(record.unfinished.data(), &activity, sizeof activity);
    activity.start = moment(4);
    activity.end = record.end = moment(5);
    std::memcpy(record.finished.data(), &activity, sizeof activity);
    hold_a_buffer();
  }

  const std::vector<std::string>& words_;
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void fake_step(const std::vector<std::string>& words) { Step(words).take(); }

CUresult cuDriverGetVersion(int* version) {
  *version = 13000;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char* name, int bytes, CUdevice device) {
  std::snprintf(name, static_cast<std::size_t>(bytes), "Fake %d", device);
  return CUDA_SUCCESS;
}

// FAKE_GPUS has a letter for each device.
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  const char* letters = std::getenv("FAKE_GPUS");
  if (letters == nullptr || static_cast<std::size_t>(device) >= std::strlen(letters))
    return CUDA_ERROR_INVALID_DEVICE;
  std::memset(uuid, letters[device], sizeof *uuid);
  return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback,
                           void* /*user*/) {
  if (state.callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  const CUptiResult result =
      unless_refusing("subscribe", CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  if (result != CUPTI_SUCCESS) return result;
  state.callback = callback;
  state.origin = now();
  return result;
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  state.callback = nullptr;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiFinalize() { return CUPTI_SUCCESS; }
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id,
                                 const char** name) {
  if (id >= functions.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = functions.at(id);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id) {
  state.is_enabled.at(id) = enable != 0;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state.request = request;
  state.complete = complete;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind /*kind*/) {
  return unless_refusing("enable", CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind /*kind*/) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc /*clock*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  const std::lock_guard lock(state.mutex);
  const std::uint64_t moment = now();
  const auto ready_end = std::stable_partition(
      state.records.begin(), state.records.end(),
      [&](const Record& record) { return record.end <= moment || flags != 0; });
  for (auto record = state.records.begin(); record != ready_end;) {
    hold_a_buffer();
    std::size_t used = 0;
    for (; record != ready_end && used + record_bytes <= state.buffer_bytes;
         ++record, used += record_bytes) {
      std::memcpy(state.buffer + used,
                  (record->end <= moment ? record->finished : record->unfinished).data(),
                  record_bytes);
    }
    state.complete(nullptr, 0, std::exchange(state.buffer, nullptr), state.buffer_bytes, used);
  }
  state.records.erase(state.records.begin(), ready_end);
  if (!state.records.empty()) hold_a_buffer();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used_bytes,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_bytes;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used_bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  const std::lock_guard lock(state.mutex);
  *dropped = std::exchange(state.dropped, 0);
  return CUPTI_SUCCESS;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  NvtxFunctionTable table = nullptr;
  unsigned int size = 0;
  static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(
      +[](const char* label) { return std::printf("push %s\n", label); });
  *table[NVTX_CBID_CORE_RangePop] =
      reinterpret_cast<NvtxFunctionPointer>(+[] { return std::puts("pop"); });
  *table[NVTX_CBID_CORE_MarkA] = reinterpret_cast<NvtxFunctionPointer>(
      +[](const char* label) { std::printf("mark %s\n", label); });
  return 1;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
