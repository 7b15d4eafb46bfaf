// SPDX-License-Identifier: Apache-2.0
// Facts that bear on a program's speed and that Kokkos does not tell: its threads and its build.
#pragma once

#include "recorder/profile.hpp"

namespace quern::recorder::kokkos {

/// Once Kokkos has started its back ends, so that asking OpenMP starts nothing.
void declare_threads(Profile& profile, bool uses_openmp);

/// How long its first thread has had to wait for a CPU so far.
void declare_cpu_wait(Profile& profile);

void declare_build(Profile& profile);

}  // namespace quern::recorder::kokkos
