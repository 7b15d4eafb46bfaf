// SPDX-License-Identifier: Apache-2.0
// Heat spreads from the hot end of a long, thin bar. The tutorial mends this program's two faults.
#include <Kokkos_Core.hpp>
#include <cstdio>

using Field = Kokkos::View<double**, Kokkos::LayoutRight>;

constexpr int length = 200'000;
constexpr int width = 6;

void diffuse(const Field& now, const Field& next) {
  for (int x = 1; x < length - 1; ++x) {
    Kokkos::parallel_for(
        "diffuse", width - 2, KOKKOS_LAMBDA(int cell) {
          const int y = cell + 1;
          next(x, y) = 0.25 * (now(x - 1, y) + now(x + 1, y) + now(x, y - 1) + now(x, y + 1));
        });
  }
}

double simulate() {
  Field now("temperature", length, width);
  for (int step = 0; step < 40; ++step) {
    Kokkos::Profiling::pushRegion("step");
    Field next("next temperature", length, width);
    Kokkos::parallel_for(
        "heat the end", width, KOKKOS_LAMBDA(int y) { now(0, y) = 100; });
    diffuse(now, next);
    std::swap(now, next);
    Kokkos::Profiling::popRegion();
  }
  double heat = 0;
  Kokkos::parallel_reduce(
      "add up", length - 1, KOKKOS_LAMBDA(int x, double& sum) { sum += now(x + 1, width / 2); },
      heat);
  return heat;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("heat along the middle: %.6f\n", simulate());
}
