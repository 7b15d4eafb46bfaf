// SPDX-License-Identifier: Apache-2.0
// Cases whose true times are known, since their kernels watch a clock. On a GPU they are
// asynchronous.
#include <chrono>
#include <cstdint>
#include <quern/benchmark.hpp>
#include <stdexcept>
#include <string>

namespace cases {

struct Spin {
  std::int64_t microseconds;

  KOKKOS_FUNCTION static std::int64_t now_ns() {
#ifdef __CUDA_ARCH__
    std::int64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
#else
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
  }

  KOKKOS_FUNCTION void operator()(int /*index*/) const {
    for (const std::int64_t end = now_ns() + 1000 * microseconds; now_ns() < end;) {
    }
  }
};

}  // namespace cases

namespace {

void spin(std::int64_t microseconds, const std::string& label = "spin") {
  Kokkos::parallel_for(label, 1, cases::Spin{microseconds});
}

void with_set_up(quern::Case& bench) {
  bench.run([] { spin(5000); }, [&] { spin(static_cast<std::int64_t>(bench.size())); });
}
QUERN_BENCHMARK(with_set_up).sizes({10, 500});

void two_arguments(quern::Case& bench) {
  bench.run([&] { spin(bench.state().range(1)); });
}
QUERN_BENCHMARK(two_arguments).apply([](auto* each) { each->Args({1, 10})->Args({1, 3000}); });

void slow_start(quern::Case& bench) {
  int calls = 0;
  bench.run([&] { spin(++calls <= 5 ? 6000 : 1000); });
}
QUERN_BENCHMARK(slow_start);

void two_kernels(quern::Case& bench) {
  bench.time_apart("plan", [] { spin(3000); });
  bench.run([] {
    spin(100, "short");
    spin(400, "\"long\"\\\n\xFF");
  });
}
QUERN_BENCHMARK(two_kernels);

template <typename Real, typename Layout>
void copy(quern::Case& bench) {
  const Kokkos::View<Real**, Layout> from("from", bench.size(), 1000);
  const Kokkos::View<Real**, Layout> to("to", bench.size(), 1000);
  bench.reads(from, 500).writes(to).run([&] { Kokkos::deep_copy(to, from); });
}
QUERN_BENCHMARK_FOR(copy, quern::Types<float, double>, quern::Layouts).range(2, 20, 4);

void faulty_throws(quern::Case& /*bench*/) { throw std::runtime_error("out of luck"); }
QUERN_BENCHMARK(faulty_throws);

void faulty_never_runs(quern::Case& /*bench*/) {}
QUERN_BENCHMARK(faulty_never_runs);

void faulty_has_no_size(quern::Case& bench) { spin(static_cast<std::int64_t>(bench.size())); }
QUERN_BENCHMARK(faulty_has_no_size);

}  // namespace
