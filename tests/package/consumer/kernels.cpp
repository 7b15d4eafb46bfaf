// SPDX-License-Identifier: Apache-2.0
#include <quern/benchmark.hpp>

#include "pause.hpp"

namespace {

void pause_once(quern::Case& bench) {
  bench.run([] { pause_in("pause"); });
}
QUERN_BENCHMARK(pause_once);

// As a suite has it that knows nothing of quern.
void plain(benchmark::State& state) {
  while (state.KeepRunning())
    benchmark::DoNotOptimize(Kokkos::View<int*>("needs Kokkos", 1).data());
}
BENCHMARK(plain);

}  // namespace
