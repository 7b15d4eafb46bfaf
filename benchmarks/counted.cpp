// SPDX-License-Identifier: Apache-2.0
// A Kokkos program that keeps its own count of kernels in a file that outlives it, for survival.py.
// It keeps making new labels, so that its profile keeps needing room.
//
//     counted FILE STEPS STATUS
//
// The file is 64-bit numbers: the count, then the nanosecond at which each kernel had ended.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: counted FILE STEPS STATUS\n", stderr);
    return 2;
  }
  const std::size_t steps = std::stoul(argv[2]);
  const std::size_t bytes = (steps + 1) * sizeof(std::int64_t);
  const int file = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0666);
  void* const mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapping == MAP_FAILED || ftruncate(file, static_cast<off_t>(bytes)) != 0) {
    std::perror(argv[1]);
    return 2;
  }
  volatile std::int64_t* const log = static_cast<std::int64_t*>(mapping);

  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr int length = 4000;
  const Kokkos::View<double*> x("x", length);
  double sum = 0;
  for (std::size_t step = 1; step <= steps; ++step) {
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_reduce(
        "work", length, KOKKOS_LAMBDA(int i, double& part) { part += x(i) = x(i) / 2 + i; }, sum);
    log[step] =
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    log[0] = static_cast<std::int64_t>(step);
    if (step % 200 == 0) const Kokkos::View<double*> scratch("scratch " + std::to_string(step), 8);
    Kokkos::Profiling::popRegion();
  }
  std::printf("%a\n", sum);
  return std::stoi(argv[3]);
}
