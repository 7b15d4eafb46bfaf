// SPDX-License-Identifier: Apache-2.0
// Finds the addresses of a function or a line, by which a process knows when it is in that target.
#pragma once

#include <vector>

#include "analysis/samples/samples.hpp"
#include "format/plan.hpp"
#include "symbols/binary.hpp"

namespace quern::session {

/// It searches each compiled function in which the target has been sampled, inlined or not.
std::vector<format::CodeRange> code_of(const format::Target& target,
                                       const analysis::Samples& samples,
                                       symbols::Binaries& binaries);

}  // namespace quern::session
