// SPDX-License-Identifier: Apache-2.0
// OpenMP threads that the system may move away from their data.
#include <algorithm>

#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings unbound_threads(const AdviceInput& input) {
  const Summary& summary = input.summary();
  const auto unbound =
      std::find_if(summary.processes.begin(), summary.processes.end(), [](const Process& process) {
        return process.resources.threads > 1 && process.resources.are_bound == false;
      });
  if (unbound == summary.processes.end() ||
      host_kernel_time(summary) < std::max<Seconds>(0.25 * summary.split.whole, 20ms))
    return {};
  return {{"OMP_PROC_BIND", std::nullopt,
           fmt::format("The {} OpenMP threads are not bound to cores, so they can leave their "
                       "caches and their socket's memory behind",
                       unbound->resources.threads),
           "Set OMP_PROC_BIND=spread and OMP_PLACES=threads. The gain depends on the machine, and "
           "is greatest with several sockets."}};
}

}  // namespace quern::analysis::advice
