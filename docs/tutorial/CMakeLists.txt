# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES CXX)

find_package(Kokkos REQUIRED)
add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE Kokkos::kokkos)

add_executable(radiation EXCLUDE_FROM_ALL radiation.cpp)
target_link_libraries(radiation PRIVATE Kokkos::kokkos)
target_compile_options(radiation PRIVATE -g)
