// SPDX-License-Identifier: Apache-2.0
// Leaves a finished job with one compressed file for each host, in place of its ranks' files.
#pragma once

#include <cstdint>
#include <filesystem>

namespace quern::session {

enum class Hosts : std::uint8_t { this_one, all };

/// It deletes a file only when all of it is on disk in the new one, so it may be killed at any
/// moment. What it cannot merge stays as it is, and it throws nothing.
void merge_by_host(const std::filesystem::path& run, Hosts hosts);

}  // namespace quern::session
