// SPDX-License-Identifier: Apache-2.0
// Micro-benchmarks of Kokkos code, on Google Benchmark. Link quern::benchmark_main.
//
//     template <typename Real, typename Layout>
//     void transpose(quern::Case& bench) {
//       const Kokkos::View<Real**, Layout> a("a", bench.size(), bench.size()), b(...);
//       bench.reads(a).writes(b).run([&] { launch_transpose(a, b); });
//     }
//     QUERN_BENCHMARK_FOR(transpose, quern::Types<float, double>, quern::Layouts).range(256, 4096);
#pragma once

#if !__has_include(<benchmark/benchmark.h>)
#error \
    "quern::benchmark needs Google Benchmark 1.7 or later, where find_package(benchmark) finds it"
#elif !__has_include(<Kokkos_Core.hpp>)
#error "quern::benchmark is compiled against your Kokkos: link this target to Kokkos::kokkos"
#endif

#include "quern/benchmark/case.hpp"
#include "quern/benchmark/sweep.hpp"

#define QUERN_DETAIL_JOIN(first, second) first##second
#define QUERN_DETAIL_SWEEP_NAME(line) QUERN_DETAIL_JOIN(quern_sweep_, line)

/// Registers `void function(quern::Case&)`. Calls of quern::Sweep may follow.
#define QUERN_BENCHMARK(function)                                                  \
  [[maybe_unused]] static const ::quern::Sweep QUERN_DETAIL_SWEEP_NAME(__LINE__) = \
      ::quern::sweep<>(#function, function)

// NOLINTBEGIN(bugprone-macro-parentheses): it names a template
/// Registers a function template for each combination of types, one from each quern::Types.
#define QUERN_BENCHMARK_FOR(function, ...)                                            \
  [[maybe_unused]] static const ::quern::Sweep QUERN_DETAIL_SWEEP_NAME(__LINE__) =    \
      ::quern::sweep<__VA_ARGS__>(#function, [](::quern::Case& bench, auto... tags) { \
        function<typename decltype(tags)::type...>(bench);                            \
      })
// NOLINTEND(bugprone-macro-parentheses)
