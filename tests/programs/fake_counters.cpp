// SPDX-License-Identifier: Apache-2.0
// Stands in for CUPTI's range profiler, on a card with the limits of an H100. FAKE_COUNTERS turns
// it on, and is one of:
//
//   allowed   Each block reads 1,000 bytes. Starting takes 20 ms, and instrumenting slows ten
//   times. refused, busy stuck     A kernel in a range never ends.
//
// It ends the process if it is used in a way that the real one would not allow.
#include "fake_counters.hpp"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>

namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_in_a_pass = 12;

std::string_view mode() {
  const char* value = std::getenv("FAKE_COUNTERS");
  return value != nullptr ? value : "";
}

std::size_t metrics_added = 0;
std::size_t metrics_counted = 0;  // the first configuration holds until it is disabled
std::atomic<bool> is_in_range{false};
std::atomic<std::uint32_t> blocks_in_range{0};

}  // namespace

void fake_count_launch(std::uint32_t blocks) {
  if (is_in_range) blocks_in_range += blocks;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
extern "C" {

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120}};
  *value = mode().empty() ? 0 : values[attribute];
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 0;
  return CUDA_SUCCESS;
}
CUresult cuCtxSynchronize() {
  while (is_in_range && mode() == "stuck") std::this_thread::sleep_for(1s);
  return CUDA_SUCCESS;
}

#define SUCCEED(function, Parameters, ...)                        \
  CUptiResult function([[maybe_unused]] Parameters* parameters) { \
    __VA_ARGS__;                                                  \
    return CUPTI_SUCCESS;                                         \
  }

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* parameters) {
  if (mode() == "refused") return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  if (mode() == "busy") return CUPTI_ERROR_HARDWARE_BUSY;
  parameters->pRangeProfilerObject = reinterpret_cast<CUpti_RangeProfiler_Object*>(&metrics_added);
  return CUPTI_SUCCESS;
}
SUCCEED(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, )
SUCCEED(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, parameters->pChipName = "fake")
SUCCEED(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params, )
SUCCEED(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, )
SUCCEED(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
        metrics_added = parameters->numMetrics)
SUCCEED(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
        parameters->configImageSize = metrics_added)
SUCCEED(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, )
SUCCEED(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
        parameters->numOfPasses = 1 + (parameters->configImageSize - 1) / most_in_a_pass)
SUCCEED(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
        parameters->counterDataSize = 1)
SUCCEED(cuptiRangeProfilerCounterDataImageInitialize,
        CUpti_RangeProfiler_CounterDataImage_Initialize_Params, )
CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* parameters) {
  if (metrics_counted == 0) metrics_counted = parameters->configSize;
  if (parameters->configSize != metrics_counted || metrics_counted > most_in_a_pass ||
      parameters->replayMode != CUPTI_UserReplay)
    std::abort();
  blocks_in_range = 0;
  return CUPTI_SUCCESS;
}
SUCCEED(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
        std::this_thread::sleep_for(20ms))
SUCCEED(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
        if (is_in_range.exchange(true)) std::abort())
SUCCEED(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
        if (!is_in_range.exchange(false)) std::abort())
SUCCEED(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, )
SUCCEED(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params, )
SUCCEED(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
        if (is_in_range) std::abort();
        metrics_counted = 0)

CUptiResult cuptiProfilerHostEvaluateToGpuValues(
    CUpti_Profiler_Host_EvaluateToGpuValues_Params* parameters) {
  for (std::size_t index = 0; index < parameters->numMetrics; ++index) {
    const std::string_view name = parameters->ppMetricNames[index];
    const bool counts =
        name == "dram__bytes_read.sum" || name.find("fp64_pred_on") != std::string_view::npos;
    parameters->pMetricValues[index] = counts ? 1000.0 * blocks_in_range : 0;
  }
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
