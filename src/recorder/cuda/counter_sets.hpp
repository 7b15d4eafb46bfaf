// SPDX-License-Identifier: Apache-2.0
// NVIDIA's names for the counters, in sets that one chip can read in a single pass.
#pragma once

#include <cupti_profiler_host.h>

#include <cstdint>
#include <vector>

#include "format/gpu_counters.hpp"
#include "recorder/cuda/cupti.hpp"

namespace quern::recorder::cuda {

struct CounterSet {
  std::vector<format::GpuCounter> counters;
  std::vector<const char*> names;
  CUpti_Profiler_Host_Object* evaluator = nullptr;
  std::vector<std::uint8_t> configuration;
  std::vector<std::uint8_t> blank_results;  ///< made when the set is first used
};

/// It leaves out the counters that the chip lacks. Throws Refusal.
std::vector<CounterSet> counter_sets_for(const Cupti& cupti, const char* chip);

}  // namespace quern::recorder::cuda
