# SPDX-License-Identifier: Apache-2.0
# A Kokkos library's project, which uses all that quern offers it. ../test_consumer.py builds it.
cmake_minimum_required(VERSION 3.25)
project(consumer VERSION 2.5.1 LANGUAGES CXX)
add_compile_options(-Wall -Wextra -Werror)
enable_testing()

if(QUERN_CHECKOUT)
  add_subdirectory("${QUERN_CHECKOUT}" quern EXCLUDE_FROM_ALL)
else()
  find_package(quern REQUIRED)
endif()
find_package(Kokkos REQUIRED)
find_package(GTest REQUIRED)
find_package(Catch2 REQUIRED)

quern_add_regression_test(NAME solver_speed COMMAND solver "a b" REPEAT 3 FAIL_OVER 100 DIFF_OPTIONS --filter step)
add_executable(solver solver.cpp)
target_link_libraries(solver PRIVATE quern::session)

quern_add_benchmark(kernels kernels.cpp)
quern_add_regression_test(NAME kernel_speed BENCHMARK kernels --benchmark_min_time=0.01 --benchmark_filter=pause
                          --quern_copy_bandwidth=0 REPEAT 3 FAIL_OVER 100)

add_subdirectory(tests)
add_subdirectory(unrecorded)
