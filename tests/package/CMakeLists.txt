# SPDX-License-Identifier: Apache-2.0
find_package(benchmark 1.7 QUIET)
find_package(Catch2 QUIET)
add_feature_info("Tests of the benchmark harness" benchmark_FOUND "needs Google Benchmark")
if(NOT benchmark_FOUND)
  return()
endif()
quern_add_benchmark(kernel_benchmarks kernel_benchmarks.cpp)
quern_allow_device_code(kernel_benchmarks)

# test_consumer.py builds these in their own project. This target shows them to the linter.
if(Catch2_FOUND)
  file(GLOB_RECURSE sources consumer/*.cpp)
  add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(consumer_sources PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(consumer_sources PRIVATE quern::gtest_main quern::catch2_main benchmark::benchmark)
endif()
