// SPDX-License-Identifier: Apache-2.0
// Turns CUPTI's activity records and calls into the core's.
#pragma once

#include <cupti.h>

#include <array>
#include <optional>

#include "recorder/device/module.hpp"

namespace quern::recorder::cuda {

// The plain KERNEL kind would make streams take turns.
inline constexpr std::array recorded_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                           CUPTI_ACTIVITY_KIND_MEMSET};

device::Submission submission_from(const CUpti_CallbackData& call);

/// Nothing for any other kind.
std::optional<device::Activity> activity_from(const CUpti_Activity& record);

}  // namespace quern::recorder::cuda
