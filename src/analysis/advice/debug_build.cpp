// SPDX-License-Identifier: Apache-2.0
// A build that checks every index, or that no optimiser saw.
#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

// The parts of the kernels' time that these cost are assumed: a run cannot show them.
Findings debug_build(const AdviceInput& input) {
  const Summary& summary = input.summary();
  const Seconds on_host = host_kernel_time(summary);
  const auto bounds = summary.metadata.find(format::key::bounds_check);
  Findings findings;
  // A GPU's compiler optimises whatever the host's does.
  if (summary.is_unoptimised) {
    findings.push_back({"CMAKE_BUILD_TYPE", std::nullopt,
                        "The program has kernels that were compiled without optimisation",
                        "Build with -D CMAKE_BUILD_TYPE=Release or RelWithDebInfo before you trust "
                        "any other figure.",
                        0.8 * on_host});
  }
  if (bounds != summary.metadata.end() && bounds->second == "yes") {
    findings.push_back({"Kokkos_ENABLE_DEBUG_BOUNDS_CHECK", std::nullopt,
                        "This Kokkos checks the bounds of every access to a View",
                        "Measure with one that is built with Kokkos_ENABLE_DEBUG and "
                        "Kokkos_ENABLE_DEBUG_BOUNDS_CHECK off.",
                        0.7 * (on_host + summary.device.busy)});
  }
  return findings;
}

}  // namespace quern::analysis::advice
