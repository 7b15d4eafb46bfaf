// SPDX-License-Identifier: Apache-2.0
// Patches of a wall exchange heat by radiation. The program has a fault: see ../tutorial.md.
#include <Kokkos_Core.hpp>
#include <cstdio>

constexpr int patches = 3000;
using Factors = Kokkos::View<double**, Kokkos::LayoutLeft>;
using Heat = Kokkos::View<double*>;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Factors factors("view factors", patches, patches);
  Heat emitted("emitted", patches);
  Heat absorbed("absorbed", patches);
  Kokkos::deep_copy(emitted, 1.0);
  Kokkos::parallel_for(
      "set up", patches, KOKKOS_LAMBDA(int to) {
        for (int from = 0; from < patches; ++from)
          factors(to, from) = 0.3 / (1 + (to - from) * (to - from));
      });

  for (int step = 0; step < 20; ++step) {
    Kokkos::parallel_for(
        "absorb", patches, KOKKOS_LAMBDA(int to) {
          double sum = 0;
          for (int from = 0; from < patches; ++from) sum += factors(to, from) * emitted(from);
          absorbed(to) = sum;
        });
    std::swap(emitted, absorbed);
  }
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), emitted);
  std::printf("heat of the middle patch: %.12f\n", result(patches / 2));
}
