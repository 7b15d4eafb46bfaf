// SPDX-License-Identifier: Apache-2.0
// Finds out how long a process lasted that could not note its own end.
#pragma once

#include <cstdint>
#include <optional>

#include "model/manifest.hpp"
#include "model/process.hpp"

namespace quern::model {

/// Whether a process on this host is writing the profile.
bool is_running_here(std::int32_t pid, const std::filesystem::path& profile);

/// Takes a process whose duration reaches its last event, and sets what more can be known.
void extend_to_its_end(Process& process, std::int64_t started_monotonic_ns,
                       const std::optional<Manifest>& manifest);

}  // namespace quern::model
