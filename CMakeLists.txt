# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.25)
project(
  quern
  VERSION 0.1.0
  DESCRIPTION "A profiler for Kokkos programs"
  LANGUAGES C CXX)

option(QUERN_BUILD_CLI "Build the quern command; without it, only the recorder is built" ON)
option(QUERN_BUILD_APPS "Build quern-sedov and quern-fft-bench, if Kokkos is installed" ${PROJECT_IS_TOP_LEVEL})
option(QUERN_BUILD_TESTS "Build the tests" OFF)
option(QUERN_BUILD_BENCHMARKS "Build the benchmarks of quern itself" OFF)
option(QUERN_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(QUERN_UNITY_BUILD ON CACHE STRING "ON compiles a few large files. OFF is faster after an edit, and WHOLE makes one file of the command.")
set(QUERN_COMMAND_FLAGS "" CACHE STRING "A list of compiler flags for the command and the benchmarks, and not for the recorder")
set(QUERN_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(FeatureSummary)
include(QuernCompiler)

# The build tree has the shape of an installation, so the command finds the recorder alike in both.
set(QUERN_RECORDER_DIR "${CMAKE_INSTALL_LIBDIR}/quern")
cmake_path(ABSOLUTE_PATH QUERN_RECORDER_DIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE recorder_dir)
file(RELATIVE_PATH QUERN_RECORDER_FROM_BIN "${CMAKE_INSTALL_FULL_BINDIR}" "${recorder_dir}")
get_property(has_many_configs GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
set(QUERN_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
if(has_many_configs)
  set(QUERN_BIN_DIR "${PROJECT_BINARY_DIR}/$<CONFIG>/bin")
endif()

add_subdirectory(include)
if(QUERN_BUILD_CLI)
  include(QuernCommandLibraries) # may turn QUERN_BUILD_CLI off
endif()
add_subdirectory(src)

# The targets and functions that an installation gives too.
include(package/QuernHarness)
include(package/QuernTests)
set(user_folder "${PROJECT_SOURCE_DIR}")
if(NOT PROJECT_IS_TOP_LEVEL)
  get_directory_property(user_folder PARENT_DIRECTORY)
endif()
_quern_add_harness("${PROJECT_SOURCE_DIR}/include" "${user_folder}" GLOBAL)
if(PROJECT_IS_TOP_LEVEL) # so that the compiler and the linter check their headers
  set_target_properties(quern::benchmark quern::benchmark_main quern::session quern::gtest_main quern::catch2_main PROPERTIES SYSTEM FALSE)
endif()

if(TARGET Kokkos::kokkos)
  set(Kokkos_FOUND TRUE)
elseif(QUERN_BUILD_APPS OR QUERN_BUILD_TESTS OR QUERN_BUILD_BENCHMARKS)
  find_package(Kokkos)
endif()
if(QUERN_BUILD_APPS)
  add_feature_info("quern-sedov" Kokkos_FOUND "needs Kokkos")
  if(Kokkos_FOUND)
    add_subdirectory(apps/sedov)
    add_subdirectory(apps/fft)
  endif()
endif()
if(QUERN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(QUERN_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

add_subdirectory(packaging)
if(PROJECT_IS_TOP_LEVEL)
  feature_summary(WHAT ENABLED_FEATURES DISABLED_FEATURES)
endif()
