// SPDX-License-Identifier: Apache-2.0
// What the stand-in for CUPTI tells its range profiler.
#pragma once

#include <cstdint>

void fake_count_launch(std::uint32_t blocks);
