// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/counter_sets.hpp"

#include <array>
#include <deque>

#include "recorder/cuda/profiler_call.hpp"

namespace quern::recorder::cuda {
namespace {

using format::GpuCounter;

/// On Hopper each of these fits in one pass. No metric may have "sass" in its name: those rewrite
/// the kernel, as tracing does, and then read zero and spoil other launches' times.
enum class Group : std::uint8_t { verdict, arithmetic };

struct Metric {
  Group group;
  GpuCounter counter;
  const char* name;
};

// clang-format off
constexpr std::array<Metric, 17> metrics{{
  {Group::verdict, GpuCounter::memory_read_bytes, "dram__bytes_read.sum"},
  {Group::verdict, GpuCounter::memory_written_bytes, "dram__bytes_write.sum"},
  {Group::verdict, GpuCounter::l2_sectors, "lts__t_sectors.sum"},
  {Group::verdict, GpuCounter::l2_most_sectors, "lts__t_sectors.sum.peak_sustained"},
  {Group::verdict, GpuCounter::l2_hz, "lts__cycles_elapsed.avg.per_second"},
  {Group::verdict, GpuCounter::processor_hz, "sm__cycles_elapsed.avg.per_second"},
  {Group::verdict, GpuCounter::warp_cycles, "sm__warps_active.sum"},
  {Group::verdict, GpuCounter::busy_cycles, "sm__cycles_active.sum"},
  {Group::verdict, GpuCounter::instructions, "sm__inst_executed.sum"},
  {Group::verdict, GpuCounter::double_instructions, "sm__inst_executed_pipe_fp64.sum"},
  {Group::verdict, GpuCounter::memory_instructions, "sm__inst_executed_pipe_lsu.sum"},
  {Group::verdict, GpuCounter::local_loads, "smsp__inst_executed_op_local_ld.sum"},
  {Group::verdict, GpuCounter::loaded_sectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
  {Group::verdict, GpuCounter::stored_sectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
  {Group::verdict, GpuCounter::atomic_cycles, "lts__d_atomic_input_cycles_active.max"},
  {Group::arithmetic, GpuCounter::double_operations, "sm__thread_inst_executed_pipe_fp64_pred_on.sum"},
  {Group::arithmetic, GpuCounter::float_instructions, "sm__inst_executed_pipe_fma.sum"},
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
