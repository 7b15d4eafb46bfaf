// SPDX-License-Identifier: Apache-2.0
// Makes Kokkos load the recorder under `quern run`.
//
// Kokkos before 3.7 reads only KOKKOS_PROFILE_LIBRARY. Later releases print a warning if that is
// set, and abort if it differs from KOKKOS_TOOLS_LIBS. No environment suits both, and one script
// may start both. So the preloaded recorder answers getenv for these two names to suit the
// Kokkos that asks, even one that is linked statically or opened later by Python.
#pragma once

namespace quern::recorder::kokkos {

/// In the place of getenv.
char* answer_kokkos(const char* name);

/// The tool that the environment names and that Kokkos was not told of, or null.
const char* displaced_tool();

}  // namespace quern::recorder::kokkos
