// SPDX-License-Identifier: Apache-2.0
// The body of quern::benchmark_main, for a program that needs a main of its own.
#pragma once

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "quern/benchmark.hpp"
#include "quern/benchmark/context.hpp"
#include "quern/benchmark/display.hpp"

// quern's CMake package writes this at each build.
#if __has_include(<quern_project.hpp>)
#include <quern_project.hpp>
#endif

namespace quern {
namespace detail {

inline void print_help() {
  benchmark::PrintDefaultHelp();
  for (const HarnessFlag& flag : harness_flags) {
    const std::string usage =
        std::string(flag.name).append(flag.value.empty() ? "" : "=").append(flag.value);
    std::printf("          %-32s %s\n", ("[" + usage + "]").c_str(),
                std::string(flag.help).c_str());
  }
  std::puts("          [--kokkos-...]                   See --kokkos-help");
}

inline void add_context() {
  const auto add = [](const std::string& key, const std::string& value) {
    if (!value.empty()) benchmark::AddCustomContext(key, as_plain_text(value));
  };
#ifdef QUERN_PROJECT_NAME
  add("project", QUERN_PROJECT_NAME);
  add("project_version", QUERN_PROJECT_VERSION);
  add("project_commit", QUERN_PROJECT_COMMIT);
#endif
  add("kokkos_version", kokkos_version());
  add("kokkos_backend", Kokkos::DefaultExecutionSpace::name());
  add("kokkos_concurrency", std::to_string(Kokkos::DefaultExecutionSpace().concurrency()));
  add("kokkos_configuration", kokkos_configuration());
  add("device", device_name());
  add("thread_binding", thread_binding());
  double& copy_gb_s = settings.copy_gb_s;
  try {
    if (copy_gb_s < 0) copy_gb_s = measure_copy_gb_s();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "quern: the copy bandwidth could not be measured: %s\n", error.what());
  }
  if (copy_gb_s > 0) add("copy_bandwidth_gb_s", std::to_string(copy_gb_s));
}

}  // namespace detail

/// Takes Google Benchmark's flags, Kokkos' and the harness', and returns the exit status. Starts
/// and ends Kokkos, unless the caller has started it.
inline int run_benchmarks(int argc, char** argv) {
  std::string tabular = "--benchmark_counters_tabular=true";
  std::vector<char*> words(argv, argv + std::min(argc, 1));
  if (detail::settings.has_cases) words.push_back(tabular.data());
  bool only_lists = false;
  for (int index = 1; index < argc; ++index) {
    const std::string word = argv[index];
    only_lists =
        only_lists || word == "--benchmark_list_tests" || word == "--benchmark_list_tests=true";
    try {
      if (!detail::take_harness_flag(word)) words.push_back(argv[index]);
    } catch (const std::invalid_argument& error) {
      std::fprintf(stderr, "%s: error: %s\n", argv[0], error.what());
      return 1;
    }
  }
  int count = static_cast<int>(words.size());
  words.push_back(nullptr);
  benchmark::Initialize(&count, words.data(), detail::print_help);
  words[static_cast<std::size_t>(count)] = nullptr;

  std::unique_ptr<Kokkos::ScopeGuard> kokkos;
  if (!only_lists && !Kokkos::is_initialized())
    kokkos = std::make_unique<Kokkos::ScopeGuard>(count, words.data());
  if (!only_lists && benchmark::ReportUnrecognizedArguments(count, words.data())) return 1;
  if (!only_lists) detail::add_context();
  detail::Display display;
  benchmark::RunSpecifiedBenchmarks(only_lists ? nullptr : &display);
  benchmark::ClearRegisteredBenchmarks();  // fixtures may hold Views
  benchmark::Shutdown();
  return detail::settings.has_failed ? 1 : 0;
}

}  // namespace quern
