// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/range_profiler.hpp"

#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <utility>

#include "recorder/cuda/counter_sets.hpp"
#include "recorder/cuda/driver.hpp"
#include "recorder/cuda/profiler_call.hpp"

namespace quern::recorder::cuda {
namespace {

class RangeProfiler {
 public:
  explicit RangeProfiler(const Cupti& cupti) : cupti_(cupti) {}

  template <typename Function, typename... Arguments>
  void require_of_driver(const char* name, Arguments... arguments) const {
    if (!call_driver<Function>(cupti_.driver, name, arguments...))
      throw Refusal(std::string(name) + " failed");
  }

  std::size_t open(CUcontext context) {
    auto initialise = QUERN_PARAMETERS(CUpti_Profiler_Initialize_Params);
    QUERN_CALL(cupti_, cuptiProfilerInitialize, initialise);
    context_ = context;
    enable();

    CUdevice device = 0;
    require_of_driver<CUresult(CUdevice*)>("cuCtxGetDevice", &device);
    auto chip = QUERN_PARAMETERS(CUpti_Device_GetChipName_Params);
    chip.deviceIndex = static_cast<std::size_t>(device);
    QUERN_CALL(cupti_, cuptiDeviceGetChipName, chip);
    sets_ = counter_sets_for(cupti_, chip.pChipName);
    if (sets_.empty())
      throw Refusal(std::string("the chip ") + chip.pChipName + " has none of them");
    return sets_.size();
  }

  void begin(std::size_t number) {
    // It accepts a second configuration, but then goes on counting with the first.
    if (set_ != nullptr && set_ != &sets_.at(number)) {
      close();
      enable();
    }
    set_ = &sets_.at(number);
    if (set_->blank_results.empty()) make_blank_results();
    results_ = set_->blank_results;
    auto config = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params));
    config.pConfig = set_->configuration.data();
    config.configSize = set_->configuration.size();
    config.pCounterDataImage = results_.data();
    config.counterDataImageSize = results_.size();
    config.range = CUPTI_UserRange;
    config.replayMode = CUPTI_UserReplay;
    config.maxRangesPerPass = config.numNestingLevels = config.minNestingLevel = 1;
    config.targetNestingLevel = 1;
    QUERN_CALL(cupti_, cuptiRangeProfilerSetConfig, config);
    auto start = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_Start_Params));
    QUERN_CALL(cupti_, cuptiRangeProfilerStart, start);
    is_started_ = true;
    auto push = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_PushRange_Params));
    push.pRangeName = "launch";
    QUERN_CALL(cupti_, cuptiRangeProfilerPushRange, push);
    is_in_range_ = true;
  }

  void end(format::GpuCounts& counts) {
    stop();
    auto decode = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params));
    QUERN_CALL(cupti_, cuptiRangeProfilerDecodeData, decode);
    std::vector<double> values(set_->names.size(), NAN);
    auto evaluate = QUERN_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params);
    evaluate.pHostObject = set_->evaluator;
    evaluate.pCounterDataImage = results_.data();
    evaluate.counterDataImageSize = results_.size();
    evaluate.ppMetricNames = set_->names.data();
    evaluate.numMetrics = values.size();
    evaluate.pMetricValues = values.data();
    counts.fill(NAN);
    // The other sets may still have values.
    if (call_by_name(cupti_, "cuptiProfilerHostEvaluateToGpuValues", evaluate) != CUPTI_SUCCESS)
      return;
    for (std::size_t index = 0; index < values.size(); ++index)
      counts[static_cast<std::size_t>(set_->counters[index])] = values[index];
  }

  void close() {
    if (profiler_ == nullptr) return;
    stop();
    auto disable = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_Disable_Params));
    profiler_ = nullptr;
    QUERN_CALL(cupti_, cuptiRangeProfilerDisable, disable);
  }

 private:
  template <typename Parameters>
  [[nodiscard]] Parameters with_profiler(Parameters parameters) const {
    parameters.pRangeProfilerObject = profiler_;
    return parameters;
  }

  void enable() {
    auto parameters = QUERN_PARAMETERS(CUpti_RangeProfiler_Enable_Params);
    parameters.ctx = context_;
    QUERN_CALL(cupti_, cuptiRangeProfilerEnable, parameters);
    profiler_ = parameters.pRangeProfilerObject;
  }

  void make_blank_results() {
    auto size = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params));
    size.pMetricNames = set_->names.data();
    size.numMetrics = set_->names.size();
    size.maxNumOfRanges = size.maxNumRangeTreeNodes = 1;
    QUERN_CALL(cupti_, cuptiRangeProfilerGetCounterDataSize, size);
    set_->blank_results.resize(size.counterDataSize);
    auto image =
        with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params));
    image.counterDataSize = size.counterDataSize;
    image.pCounterData = set_->blank_results.data();
    QUERN_CALL(cupti_, cuptiRangeProfilerCounterDataImageInitialize, image);
  }

  void stop() {
    auto pop = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_PopRange_Params));
    if (std::exchange(is_in_range_, false)) QUERN_CALL(cupti_, cuptiRangeProfilerPopRange, pop);
    auto halt = with_profiler(QUERN_PARAMETERS(CUpti_RangeProfiler_Stop_Params));
    if (std::exchange(is_started_, false)) QUERN_CALL(cupti_, cuptiRangeProfilerStop, halt);
  }

  const Cupti& cupti_;
  CUcontext context_ = nullptr;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<CounterSet> sets_;
  CounterSet* set_ = nullptr;
  std::vector<std::uint8_t> results_;
  bool is_started_ = false;
  bool is_in_range_ = false;
};

RangeProfiler* range_profiler = nullptr;  // never destroyed, like the tracer
std::atomic<bool> was_opened{false};
thread_local bool is_profilers_thread = false;

template <typename Work>
const char* attempt_in(void* context, Work work) noexcept try {
  is_profilers_thread = true;
  range_profiler->require_of_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent",
                                                               static_cast<CUcontext>(context));
  work(*range_profiler);
  return nullptr;
} catch (const std::exception& failure) {
  static std::array<char, 512> reason;
  reason[std::string_view(failure.what()).copy(reason.data(), reason.size() - 1)] = '\0';
  return reason.data();
}

}  // namespace

device::CounterAccess counter_access(const Cupti& cupti) {
  range_profiler = new RangeProfiler(cupti);
  return {[](void* context) {
            return attempt_in(context, [](RangeProfiler& profiler) {
              profiler.require_of_driver<CUresult()>("cuCtxSynchronize");
            });
          },
          [](void* context, std::size_t& sets) {
            was_opened = true;
            return attempt_in(context, [&](RangeProfiler& profiler) {
              sets = profiler.open(static_cast<CUcontext>(context));
            });
          },
          [](void* context, std::size_t set) {
            return attempt_in(context, [=](RangeProfiler& profiler) { profiler.begin(set); });
          },
          [](void* context, format::GpuCounts& counts) {
            return attempt_in(context, [&](RangeProfiler& profiler) { profiler.end(counts); });
          },
          [](void* context) {
            return attempt_in(context, [](RangeProfiler& profiler) { profiler.close(); });
          }};
}

bool is_reading_counters() { return is_profilers_thread; }

bool is_profilers_work(const device::Activity& activity) {
  return was_opened && activity.name != nullptr &&
         std::strstr(activity.name, "WaitNs") != nullptr && std::strlen(activity.name) < 32;
}

}  // namespace quern::recorder::cuda
