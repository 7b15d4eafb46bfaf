// SPDX-License-Identifier: Apache-2.0
// Runs the kernels whose limits are known, and prints what each should be told and how long it
// took.
//
//   PROGRAM faulty|mended SECONDS [NAME...]
//
// A line has a case's name, its limit, the View to blame or "-", and the seconds of a median round.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using Array = Kokkos::View<double*>;
using Indices = Kokkos::View<int*>;
using Range = Kokkos::RangePolicy<>;

/// Four numbers at once, whatever the host's compiler would do by itself.
using Pack = double __attribute__((vector_size(32)));

/// One round of the same work, with a kernel of the case's name.
using Round = std::function<void()>;

struct Case {
  const char* name;
  const char* limit;
  const char* view;
  Round (*prepare)(const std::string& name, bool is_mended);
  bool needs_threads = false;
};

template <typename View, typename... Extents>
View filled(const char* label, Extents... extents) {
  View view(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing),
            static_cast<std::size_t>(extents)...);
  Kokkos::deep_copy(view, 1.5F);
  return view;
}

inline Indices permutation(const char* label, int count, bool is_in_order) {
  Indices indices(std::string(label), static_cast<std::size_t>(count));
  const auto on_host = Kokkos::create_mirror_view(indices);
  std::iota(on_host.data(), on_host.data() + count, 0);
  std::mt19937 random(1);  // NOLINT(cert-*,bugprone-random-generator-seed)
  if (!is_in_order) std::shuffle(on_host.data(), on_host.data() + count, random);
  Kokkos::deep_copy(indices, on_host);
  return indices;
}

inline int run_cases(int argc, char** argv, const std::vector<Case>& cases) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc < 3) return 2;
  const std::vector<std::string> names(argv + 3, argv + argc);
  for (const Case& each : cases) {
    if (!names.empty() && std::count(names.begin(), names.end(), each.name) == 0) continue;
    if (each.needs_threads && Kokkos::DefaultExecutionSpace().concurrency() < 2) continue;
    const Round round = each.prepare(each.name, std::string(argv[1]) == "mended");
    std::vector<double> times;
    for (const Kokkos::Timer all; all.seconds() < std::stod(argv[2]) || times.size() < 3;) {
      const Kokkos::Timer one;
      round();
      Kokkos::fence();
      times.push_back(one.seconds());
    }
    std::sort(times.begin(), times.end());
    std::printf("%s %s %s %g\n", each.name, each.limit, each.view, times[times.size() / 2]);
  }
  return 0;
}
