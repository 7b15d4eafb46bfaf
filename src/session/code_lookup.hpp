// SPDX-License-Identifier: Apache-2.0
// Lets a run take from this machine's files what it does not hold yet about its program: the names
// of addresses, and for --explain the hot functions and lines.
#pragma once

#include <memory>

#include "model/run.hpp"
#include "symbols/binary.hpp"

namespace quern::session {

/// All is looked up as the run is read, and only kept in memory. Runs that share `binaries` read
/// each file once.
model::Run with_code_lookup(model::Run run, std::shared_ptr<symbols::Binaries> binaries =
                                                std::make_shared<symbols::Binaries>());

/// Saves what was looked up, if the run can be written. Only the command that records a run may
/// call this: reading a run never changes it.
void store_looked_up(const model::Run& run);

}  // namespace quern::session
