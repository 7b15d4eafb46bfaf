// SPDX-License-Identifier: Apache-2.0
// The ranks of the job that this command is part of, as a group for the analysis. The MPI is loaded
// when it is needed, so the command runs where there is none.
#pragma once

#include <memory>

#include "analysis/summary.hpp"
#include "analysis/waits/process_group.hpp"

namespace quern::session {

/// A group of one, unless a job's launcher started several of this command and their MPI is found.
std::unique_ptr<analysis::ProcessGroup> join_group(const analysis::Summary& summary);

}  // namespace quern::session
