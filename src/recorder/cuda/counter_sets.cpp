// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/counter_sets.hpp"

#include <array>
#include <deque>

#include "recorder/cuda/profiler_call.hpp"

namespace quern::recorder::cuda {
namespace {

using format::GpuCounter;

/// On Hopper each of these fits in one pass.
enum class Group : std::uint8_t { hardware, instrumented };

struct Metric {
  Group group;
  GpuCounter counter;
  const char* name;
};

// clang-format off
constexpr std::array<Metric, 23> metrics{{
  {Group::hardware, GpuCounter::memory_read_bytes, "dram__bytes_read.sum"},
  {Group::hardware, GpuCounter::memory_written_bytes, "dram__bytes_write.sum"},
  {Group::hardware, GpuCounter::l2_sectors, "lts__t_sectors.sum"},
  {Group::hardware, GpuCounter::l2_most_sectors, "lts__t_sectors.sum.peak_sustained"},
  {Group::hardware, GpuCounter::l2_hz, "lts__cycles_elapsed.avg.per_second"},
  {Group::hardware, GpuCounter::processor_hz, "sm__cycles_elapsed.avg.per_second"},
  {Group::hardware, GpuCounter::warp_cycles, "sm__warps_active.sum"},
  {Group::hardware, GpuCounter::busy_cycles, "sm__cycles_active.sum"},
  {Group::hardware, GpuCounter::instructions, "sm__inst_executed.sum"},
  {Group::hardware, GpuCounter::double_instructions, "sm__inst_executed_pipe_fp64.sum"},
  {Group::hardware, GpuCounter::memory_instructions, "sm__inst_executed_pipe_lsu.sum"},
  {Group::hardware, GpuCounter::local_loads, "smsp__inst_executed_op_local_ld.sum"},
  {Group::hardware, GpuCounter::loaded_sectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
  {Group::hardware, GpuCounter::stored_sectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
  {Group::hardware, GpuCounter::atomic_cycles, "lts__d_atomic_input_cycles_active.max"},
  {Group::instrumented, GpuCounter::double_adds, "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum"},
  {Group::instrumented, GpuCounter::double_multiplies, "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum"},
  {Group::instrumented, GpuCounter::double_fmas, "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum"},
  {Group::instrumented, GpuCounter::float_adds, "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum"},
  {Group::instrumented, GpuCounter::float_multiplies, "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum"},
  {Group::instrumented, GpuCounter::float_fmas, "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"},
  {Group::instrumented, GpuCounter::loaded_bytes, "smsp__sass_data_bytes_mem_global_op_ld.sum"},
  {Group::instrumented, GpuCounter::stored_bytes, "smsp__sass_data_bytes_mem_global_op_st.sum"},
}};
// clang-format on

// All names go in one call, since each call would begin a new pass.
bool configure_in_one_pass(const Cupti& cupti, CounterSet& set) {
  auto add = QUERN_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params);
  add.pHostObject = set.evaluator;
  add.ppMetricNames = set.names.data();
  add.numMetrics = set.names.size();
  if (call_by_name(cupti, "cuptiProfilerHostConfigAddMetrics", add) != CUPTI_SUCCESS) return false;

  auto size = QUERN_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params);
  size.pHostObject = set.evaluator;
  QUERN_CALL(cupti, cuptiProfilerHostGetConfigImageSize, size);
  set.configuration.resize(size.configImageSize);
  auto image = QUERN_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params);
  image.pHostObject = set.evaluator;
  image.configImageSize = set.configuration.size();
  image.pConfigImage = set.configuration.data();
  QUERN_CALL(cupti, cuptiProfilerHostGetConfigImage, image);

  auto passes = QUERN_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params);
  passes.configImageSize = set.configuration.size();
  passes.pConfigImage = set.configuration.data();
  QUERN_CALL(cupti, cuptiProfilerHostGetNumOfPasses, passes);
  return passes.numOfPasses == 1;
}

CounterSet part_of(const CounterSet& set, std::size_t begin, std::size_t end) {
  CounterSet part;
  part.is_instrumented = set.is_instrumented;
  for (std::size_t index = begin; index < end; ++index) {
    part.counters.push_back(set.counters[index]);
    part.names.push_back(set.names[index]);
  }
  return part;
}

}  // namespace

std::vector<CounterSet> counter_sets_for(const Cupti& cupti, const char* chip) {
  std::deque<CounterSet> untried(static_cast<std::size_t>(metrics.back().group) + 1);
  for (const Metric& metric : metrics) {
    CounterSet& set = untried[static_cast<std::size_t>(metric.group)];
    set.counters.push_back(metric.counter);
    set.names.push_back(metric.name);
    set.is_instrumented = metric.group == Group::instrumented;
  }
  std::vector<CounterSet> sets;
  while (!untried.empty()) {
    CounterSet set = std::move(untried.front());
    untried.pop_front();
    auto made = QUERN_PARAMETERS(CUpti_Profiler_Host_Initialize_Params);
    made.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    made.pChipName = chip;
    QUERN_CALL(cupti, cuptiProfilerHostInitialize, made);
    set.evaluator = made.pHostObject;
    if (configure_in_one_pass(cupti, set)) {
      sets.push_back(std::move(set));
      continue;
    }
    auto unmade = QUERN_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params);
    unmade.pHostObject = set.evaluator;
    QUERN_CALL(cupti, cuptiProfilerHostDeinitialize, unmade);
    if (const std::size_t count = set.names.size(); count > 1) {
      untried.push_front(part_of(set, count / 2, count));
      untried.push_front(part_of(set, 0, count / 2));
    }
  }
  return sets;
}

}  // namespace quern::recorder::cuda
