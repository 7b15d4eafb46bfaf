# SPDX-License-Identifier: Apache-2.0
add_executable(limit_twins twins.cpp)
target_link_libraries(limit_twins PRIVATE Kokkos::kokkos)
target_compile_options(limit_twins PRIVATE -O2 -g1)
add_dependencies(recorder_tests limit_twins)
