// SPDX-License-Identifier: Apache-2.0
// Keeps a sketch's ordered sample: one call, drawn at random, from each stretch of calls. When the
// sample is full, neighbouring stretches merge. The draw is random because programs are periodic:
// taking every 64th call could see only one level of a multigrid cycle.
#pragma once

#include <cstdint>

#include "format/profile.hpp"

namespace quern::recorder {

/// Which call to sample next, counting the sketch's calls from zero.
std::uint64_t next_sampled_call(const format::Sketch& sketch);

void add_sample(format::Sketch& sketch, format::Ticks duration);

}  // namespace quern::recorder
