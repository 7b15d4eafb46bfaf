// SPDX-License-Identifier: Apache-2.0
// What the stand-in for CUPTI tells its range profiler.
#pragma once

#include <cstdint>

/// Returns by how many times the launch is slowed.
std::uint32_t fake_count_launch(std::uint32_t blocks);
