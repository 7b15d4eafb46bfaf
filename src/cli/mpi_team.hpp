// SPDX-License-Identifier: Apache-2.0
// The ranks of the job that this command is part of, as a team for the analysis. The MPI is loaded
// when it is needed, so the command runs where there is none.
#pragma once

#include <memory>

#include "analysis/summary.hpp"
#include "analysis/waits/team.hpp"

namespace quern::cli {

/// A team of one, unless a job's launcher started several of this command and their MPI is found.
std::unique_ptr<analysis::Team> join_team(const analysis::Summary& summary);

}  // namespace quern::cli
