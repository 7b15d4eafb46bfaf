// SPDX-License-Identifier: Apache-2.0
// A Kokkos tool that takes the usual events and does nothing. What it costs is Kokkos' own doing.
#include <cstdint>

extern "C" {
void kokkosp_request_tool_settings(std::uint32_t /*count*/, bool* wants_fences) {
  *wants_fences = false;
}
void kokkosp_begin_parallel_for() {}
void kokkosp_end_parallel_for() {}
void kokkosp_begin_parallel_reduce() {}
void kokkosp_end_parallel_reduce() {}
void kokkosp_begin_parallel_scan() {}
void kokkosp_end_parallel_scan() {}
void kokkosp_begin_fence() {}
void kokkosp_end_fence() {}
void kokkosp_begin_deep_copy() {}
void kokkosp_end_deep_copy() {}
void kokkosp_push_profile_region() {}
void kokkosp_pop_profile_region() {}
void kokkosp_allocate_data() {}
void kokkosp_deallocate_data() {}
}
