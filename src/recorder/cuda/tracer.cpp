// SPDX-License-Identifier: Apache-2.0
// The CUDA module: CUPTI's activity records give the times, and a callback on the driver's calls
// gives the correlation ids that tie them to the host.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "format/affixes.hpp"
#include "recorder/cuda/buffers.hpp"
#include "recorder/cuda/cupti.hpp"
#include "recorder/cuda/empty_kernel.hpp"
#include "recorder/cuda/limits.hpp"
#include "recorder/cuda/range_profiler.hpp"
#include "recorder/cuda/records.hpp"
#include "recorder/export.hpp"

namespace quern::recorder::cuda {
namespace {

// Each callback costs a little, so the driver's many queries get none.
constexpr std::array<std::string_view, 4> launching_calls{"cuLaunch", "cuMemcpy", "cuMemset",
                                                          "cuGraphLaunch"};
constexpr std::array<std::string_view, 20> slow_calls{
    "cuCtxSynchronize",  "cuStreamSynchronize", "cuEventSynchronize", "cuEventRecord",
    "cuStreamWaitEvent", "cuStreamCreate",      "cuStreamDestroy",    "cuMemAlloc",
    "cuMemFree",         "cuMemHostAlloc",      "cuMemHostRegister",  "cuMemHostUnregister",
    "cuMemPrefetch",     "cuMemCreate",         "cuMemMap",           "cuModuleLoad",
    "cuLibraryLoad",     "cuLibraryGetKernel",  "cuGraphInstantiate", "cuGraphExecUpdate"};

// Ids are chosen by name, since the CUPTI that is loaded may have more than these headers.
constexpr CUpti_CallbackId callback_id_limit = 2048;

// Never destroyed: CUPTI's threads may call while the process ends.
struct Tracer {
  const device::Core& core;
  Cupti cupti;
  CUpti_SubscriberHandle subscriber = nullptr;
  std::string description{};
  std::string devices{};
  std::array<bool, callback_id_limit> launches{};  ///< by id: whether that call launches work
  std::array<bool, callback_id_limit> submits{};   ///< or anything else that a stream can wait for
  Buffers buffers{core.ticks_per_second};
  std::atomic<bool> runs_own_kernels{false};
  std::atomic<format::Ticks> empty_kernel{0};  ///< the least that one took
};
Tracer* tracer = nullptr;

// The core's value for a call is an offset, which leaves this bit free.
constexpr std::uint64_t is_submission = std::uint64_t{1} << 63U;

std::uint64_t begin_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const device::Core& core = tracer->core;
  const bool reads_counters = core.begin_submission != nullptr;
  if (tracer->runs_own_kernels || (reads_counters && is_reading_counters())) return 0;
  const bool submits =
      reads_counters && tracer->submits[id] && core.begin_submission(submission_from(call));
  return core.begin_call(call.functionName, tracer->launches[id] ? call.correlationId : 0) |
         (submits ? is_submission : 0);
}

void CUPTIAPI on_driver_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= callback_id_limit) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) {
    *call.correlationData = begin_call(id, call);
    return;
  }
  tracer->core.end_call(*call.correlationData & ~is_submission);
  if ((*call.correlationData & is_submission) != 0) tracer->core.end_submission();
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = tracer->buffers.lend(*bytes);
  *most_records = 0;
}

bool is_empty_kernel(const device::Activity& activity) {
  return activity.name != nullptr && *activity.name == empty_kernel_name.front() &&
         activity.name == empty_kernel_name;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t bytes, std::size_t used_bytes) {
  std::array<device::Activity, 64> batch;
  std::size_t count = 0;
  format::Ticks longest = 0;
  for (CUpti_Activity* record = nullptr;
       tracer->cupti.cuptiActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS;) {
    const auto activity = activity_from(*record);
    if (!activity || is_profilers_work(*activity)) continue;
    if (is_empty_kernel(*activity)) {
      const format::Ticks time = activity->end - activity->start;
      if (tracer->empty_kernel == 0 || time < tracer->empty_kernel) tracer->empty_kernel = time;
      continue;
    }
    if (activity->end > activity->start)
      longest = std::max(longest, activity->end - activity->start);
    batch[count++] = *activity;
    if (count == batch.size()) tracer->core.deliver(batch.data(), std::exchange(count, 0));
  }
  tracer->core.deliver(batch.data(), count);
  tracer->buffers.take_back(buffer, bytes, longest);
}

bool flush(bool is_last) {
  tracer->cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  std::size_t dropped = 0;
  tracer->cupti.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  if (dropped > 0) tracer->core.count_dropped(dropped);
  return tracer->buffers.are_all_back();
}

const char* device_name(std::uint32_t device) {
  static std::array<char, 128> name;
  name.fill('\0');
  if (void* ask = dlsym(tracer->cupti.driver, "cuDeviceGetName")) {
    reinterpret_cast<decltype(&cuDeviceGetName)>(ask)(
        name.data(), static_cast<int>(name.size() - 1), static_cast<CUdevice>(device));
  }
  return name.data();
}

// A device's number means something only within one process.
std::string list_devices() {
  void* get_uuid = dlsym(tracer->cupti.driver, "cuDeviceGetUuid_v2");
  std::string list;
  CUuuid uuid{};
  for (CUdevice device = 0;
       get_uuid != nullptr &&
       reinterpret_cast<CUresult (*)(CUuuid*, CUdevice)>(get_uuid)(&uuid, device) == CUDA_SUCCESS;
       ++device) {
    if (device > 0) list += '\0';
    for (const char byte : uuid.bytes) {
      for (const unsigned shift : {4U, 0U})
        list += "0123456789abcdef"[static_cast<unsigned char>(byte) >> shift & 15U];
    }
  }
  return list;
}

void run_own_kernels() {
  tracer->runs_own_kernels = true;
  run_empty_kernels(tracer->cupti.driver);
  tracer->runs_own_kernels = false;
}

void check(CUptiResult result, const char* doing) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw std::runtime_error(
        "another tool or the program itself already uses CUPTI, which serves only one; under "
        "Nsight, use --forward=nvtx");
  }
  const char* reason = "an unknown error";
  tracer->cupti.cuptiGetResultString(result, &reason);
  throw std::runtime_error(tracer->cupti.path + " refused to " + doing + " (" + reason +
                           "); name another CUPTI with --cupti");
}

void enable_callbacks(CUpti_SubscriberHandle subscriber) {
  for (CUpti_CallbackId id = 1; id < callback_id_limit; ++id) {
    const char* name = nullptr;
    if (tracer->cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) !=
            CUPTI_SUCCESS ||
        name == nullptr)
      continue;
    const auto begins_name = [name](std::string_view prefix) {
      return format::starts_with(name, prefix);
    };
    tracer->launches[id] = std::any_of(launching_calls.begin(), launching_calls.end(), begins_name);
    tracer->submits[id] = tracer->launches[id] ||
                          (tracer->core.begin_submission != nullptr &&
                           (begins_name("cuStreamWaitValue") || begins_name("cuStreamBatchMemOp")));
    if (tracer->submits[id] || std::any_of(slow_calls.begin(), slow_calls.end(), begins_name)) {
      tracer->cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

std::string describe(const Cupti& cupti) {
  std::uint32_t version = 0;
  cupti.cuptiGetVersion(&version);
  return "CUPTI " + std::to_string(version) + " at " + cupti.path;
}

// A copy that outlives the call, for the other side of the seam. The next one overwrites it.
const char* kept(std::string_view text) {
  static std::array<char, 1024> copy;
  copy[text.copy(copy.data(), copy.size() - 1)] = '\0';
  return copy.data();
}

void detach() {
  const Cupti& cupti = tracer->cupti;
  for (const CUpti_ActivityKind kind : recorded_kinds) cupti.cuptiActivityDisable(kind);
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti.cuptiUnsubscribe(tracer->subscriber);
  cupti.cuptiFinalize();
}

// Subscribing comes first: if that fails, nothing of another subscriber's has been touched.
void start() {
  const Cupti& cupti = tracer->cupti;
  check(cupti.cuptiSubscribe(&tracer->subscriber, on_driver_call, nullptr), "start");
  try {
    check(cupti.cuptiActivityRegisterTimestampCallback(tracer->core.now), "use quern's clock");
    check(cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer), "take buffers");
    for (const CUpti_ActivityKind kind : recorded_kinds)
      check(cupti.cuptiActivityEnable(kind), "trace the GPU");
  } catch (const std::exception&) {
    detach();
    throw;
  }
  enable_callbacks(tracer->subscriber);
  tracer->description = describe(cupti);
  tracer->devices = list_devices();
}

}  // namespace

QUERN_EXPORT const char* quern_start_tracing(const device::Core& core, device::Module& module) try {
  tracer = new Tracer{core, load_cupti(core.tracer_path)};
  start();
  module = {tracer->description.c_str(),
            tracer->devices,
            flush,
            device_name,
            detach,
            run_own_kernels,
            [] { return tracer->empty_kernel.load(); },
            [](std::uint32_t device) { return limits_of(tracer->cupti.driver, device); },
            counter_access(tracer->cupti)};
  return nullptr;
} catch (const std::exception& failure) {
  return kept(failure.what());
}

/// For `quern doctor`, once the driver is loaded: the CUPTI that a program would get, or why none.
QUERN_EXPORT const char* quern_find_tracer(const char* chosen_path, bool* is_found) try {
  const std::string description = describe(load_cupti(chosen_path));
  *is_found = true;
  return kept(description);
} catch (const std::exception& failure) {
  *is_found = false;
  return kept(failure.what());
}

}  // namespace quern::recorder::cuda
