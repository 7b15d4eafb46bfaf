// SPDX-License-Identifier: Apache-2.0
// For a build with older headers.
#include "recorder/cuda/range_profiler.hpp"

namespace quern::recorder::cuda {

device::CounterAccess counter_access(const Cupti& /*cupti*/) {
  return {[](void* /*context*/) -> const char* { return nullptr; },
          [](void* /*context*/, std::size_t& /*sets*/) {
            return "this quern was built with the headers of a CUDA before 12.6";
          },
          nullptr, nullptr, [](void* /*context*/) -> const char* { return nullptr; }};
}

bool is_reading_counters() { return false; }
bool is_profilers_work(const device::Activity& /*activity*/) { return false; }

}  // namespace quern::recorder::cuda
