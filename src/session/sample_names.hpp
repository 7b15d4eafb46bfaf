// SPDX-License-Identifier: Apache-2.0
// Gives a run's samples their names from this machine's files, where it does not hold them yet.
#pragma once

#include <memory>

#include "model/run.hpp"
#include "symbols/binary.hpp"

namespace quern::session {

/// The names are looked up as the run is read, and only kept in memory. Runs that share `binaries`
/// read each file once.
model::Run with_sample_names(model::Run run, std::shared_ptr<symbols::Binaries> binaries =
                                                 std::make_shared<symbols::Binaries>());

/// Saves the names that were looked up, if the run can be written. Only the command that records a
/// run may call this: reading a run never changes it.
void store_sample_names(const model::Run& run);

}  // namespace quern::session
