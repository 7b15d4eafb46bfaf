// SPDX-License-Identifier: Apache-2.0
#include "launch/batch_job.hpp"

#include <unistd.h>

#include "host/job.hpp"

namespace quern::launch {

std::optional<BatchJob> find_batch_job() {
  for (const char* name :
       {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_ENCLOSING_ID", "FLUX_JOB_ID"}) {
    if (const std::string id(format::read_variable(name)); !id.empty()) {
      const auto restarts = options::parse_number(format::read_variable("SLURM_RESTART_COUNT"));
      return BatchJob{host::digest_of_job(id), restarts.value_or(0) + 1};
    }
  }
  return std::nullopt;
}

bool is_unattended() { return find_batch_job() && isatty(STDIN_FILENO) == 0; }

}  // namespace quern::launch
