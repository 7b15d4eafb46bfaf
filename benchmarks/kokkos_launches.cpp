// SPDX-License-Identifier: Apache-2.0
// Prints the nanoseconds that Kokkos takes for an empty labelled kernel, under whichever tool the
// environment names. An argument names a stream, whose labels and order it then takes.
#include <Kokkos_Core.hpp>
#include <cstdio>

#include "stream.hpp"

// Waking OpenMP's threads would drown the tool's cost in noise.
#ifdef KOKKOS_ENABLE_SERIAL
using Space = Kokkos::Serial;
#else
using Space = Kokkos::DefaultHostExecutionSpace;
#endif

int main(int argc, char** argv) try {
  using namespace quern::benchmarks;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Workload workload = argc > 1 ? kernels_of(read_stream(argv[1])) : usual_workload();
  for (const char* region : regions) Kokkos::Profiling::pushRegion(region);
  const double nanoseconds = time_best_pass(workload, [&](std::size_t label) {
    Kokkos::parallel_for(workload.labels[label], Kokkos::RangePolicy<Space>(0, 1), [](int) {});
  });
  for (std::size_t depth = 0; depth < regions.size(); ++depth) Kokkos::Profiling::popRegion();
  std::printf("\nresult %.3f\n", nanoseconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kokkos_launches: %s\n", error.what());
  return 2;
}
