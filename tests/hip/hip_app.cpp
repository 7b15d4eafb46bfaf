// SPDX-License-Identifier: Apache-2.0
// A Kokkos program on HIP whose counts and bytes are known: see test_kokkos_on_hip.py. It reads no
// result, since the stand-in runs no kernel.
#include <dlfcn.h>

#include <Kokkos_Core.hpp>
#include <cstdio>

namespace physics {

constexpr int length = 100'000;
using Vector = Kokkos::View<double*>;
using Teams = Kokkos::TeamPolicy<>;

// Kokkos passes a functor of this size through constant memory.
struct Lookup {
  KOKKOS_FUNCTION void operator()(int index) const { values(index) = table[index % 1024]; }
  Vector values;
  Kokkos::Array<double, 1024> table;
};

void step(const Vector& x, const Vector& y) {
  for (int stage = 0; stage < 3; ++stage)
    Kokkos::parallel_for(
        "axpy", length, KOKKOS_LAMBDA(int index) { y(index) += x(index); });
  double total = 0;
  Kokkos::parallel_reduce(
      "dot", length, KOKKOS_LAMBDA(int index, double& sum) { sum += x(index) * y(index); }, total);
  const Vector scratch("scratch", length / 2);
  Kokkos::parallel_scan(
      "prefix", length / 2, KOKKOS_LAMBDA(int index, double& sum, bool is_final) {
        sum += 1;
        if (is_final) scratch(index) = sum;
      });
  Kokkos::parallel_for(
      "rows", Teams(40, 128),
      KOKKOS_LAMBDA(const Teams::member_type& team) { y(team.league_rank()) = 0; });
  Kokkos::parallel_for(length, Lookup{x, {}});
}

void run() {
  const Vector x("x", length);
  const Vector y("y", length);
  const Kokkos::View<double*, Kokkos::HostSpace> input("input", length);
  const Kokkos::View<double*, Kokkos::SharedHostPinnedSpace> output("output", length);
  Kokkos::deep_copy(x, input);
  for (int count = 0; count < 7; ++count) {
    Kokkos::Profiling::pushRegion("step");
    step(x, y);
    Kokkos::deep_copy(output, y);
    Kokkos::DefaultExecutionSpace().fence("halo");
    Kokkos::Profiling::popRegion();
  }
}

// Asks the ROCTx that is already loaded.
int open_ranges() {
  void* roctx = dlopen("libroctx64.so.4", RTLD_NOLOAD | RTLD_LAZY);
  if (roctx == nullptr) return -1;
  const int depth =
      reinterpret_cast<int (*)(const char*)>(dlsym(roctx, "roctxRangePushA"))("probe");
  reinterpret_cast<int (*)()>(dlsym(roctx, "roctxRangePop"))();
  return depth;
}

void print_open_ranges() {
  for (const char* region : {"outer", "inner"}) {
    Kokkos::Profiling::pushRegion(region);
    std::printf("%d ", open_ranges());
  }
  Kokkos::Profiling::popRegion();
  Kokkos::Profiling::popRegion();
  std::printf("%d\n", open_ranges());
}

}  // namespace physics

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  physics::run();
  if (argc > 1) physics::print_open_ranges();
  std::puts("done");
}
