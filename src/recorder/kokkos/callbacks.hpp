// SPDX-License-Identifier: Apache-2.0
// Those of the recorder's callbacks for Kokkos that the recorder itself refers to.
#pragma once

#include <cstdint>

#include "format/profile.hpp"
#include "recorder/export.hpp"
#include "recorder/kokkos/interface.hpp"

namespace quern::recorder::kokkos {

QUERN_EXPORT void kokkosp_finalize_library();
QUERN_EXPORT void kokkosp_begin_parallel_for(const char* label, std::uint32_t device,
                                             std::uint64_t* id);
QUERN_EXPORT void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device,
                                                std::uint64_t* id);
QUERN_EXPORT void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device,
                                              std::uint64_t* id);
QUERN_EXPORT void kokkosp_begin_fence(const char* label, std::uint32_t device, std::uint64_t* id);
QUERN_EXPORT void kokkosp_end_parallel_for(std::uint64_t id);
QUERN_EXPORT void kokkosp_end_parallel_reduce(std::uint64_t id);
QUERN_EXPORT void kokkosp_end_parallel_scan(std::uint64_t id);
QUERN_EXPORT void kokkosp_end_fence(std::uint64_t id);
QUERN_EXPORT void kokkosp_push_profile_region(const char* label);
QUERN_EXPORT void kokkosp_pop_profile_region();
QUERN_EXPORT void kokkosp_profile_event(const char* label);
QUERN_EXPORT void kokkosp_create_profile_section(const char* label, std::uint32_t* id);
QUERN_EXPORT void kokkosp_start_profile_section(std::uint32_t id);
QUERN_EXPORT void kokkosp_stop_profile_section(std::uint32_t id);
QUERN_EXPORT void kokkosp_destroy_profile_section(std::uint32_t id);
QUERN_EXPORT void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* address,
                                        std::uint64_t bytes);
QUERN_EXPORT void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* address,
                                          std::uint64_t bytes);
QUERN_EXPORT void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to,
                                          const void* to_address, SpaceHandle from_space,
                                          const char* from, const void* from_address,
                                          std::uint64_t bytes);
QUERN_EXPORT void kokkosp_end_deep_copy();
QUERN_EXPORT void kokkosp_dual_view_sync(const char* label, const void* address, bool to_device);
QUERN_EXPORT void kokkosp_dual_view_modify(const char* label, const void* address, bool on_device);

/// Ends this thread's innermost kernel or fence of that kind, for a caller that lacks its id.
void end_innermost(format::Kind kind);

}  // namespace quern::recorder::kokkos
