# SPDX-License-Identifier: Apache-2.0
# Finds Kokkos' own CMake package, and mends Debian's two, which cannot be used as they come.
# Gives Kokkos::kokkos and Kokkos_VERSION. Set Kokkos_ROOT to choose an installation.
include(FindPackageHandleStandardArgs)

# Debian's Kokkos 5 names archives that it lacks, which is fatal to find_package.
find_library(Kokkos_CORE_LIBRARY NAMES kokkoscore trilinos_kokkoscore NAMES_PER_DIR)
mark_as_advanced(Kokkos_CORE_LIBRARY)
cmake_path(GET Kokkos_CORE_LIBRARY PARENT_PATH kokkos_libdir)
set(kokkos_targets "${kokkos_libdir}/cmake/Kokkos/KokkosTargets-none.cmake")
set(kokkos_lacks_archives FALSE)
if(EXISTS "${kokkos_targets}" AND NOT EXISTS "${kokkos_libdir}/libkokkossimd.a")
  file(STRINGS "${kokkos_targets}" kokkos_lacks_archives REGEX "libkokkossimd\\.a")
endif()

if(kokkos_lacks_archives)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  find_path(Kokkos_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES kokkos REQUIRED)
  file(REAL_PATH "${Kokkos_CORE_LIBRARY}" kokkos_versioned_library)
  string(REGEX MATCH "[0-9]+\\.[0-9.]+$" Kokkos_VERSION "${kokkos_versioned_library}")
  if(NOT TARGET Kokkos::kokkos)
    add_library(Kokkos::kokkos INTERFACE IMPORTED)
    target_include_directories(Kokkos::kokkos INTERFACE "${Kokkos_INCLUDE_DIR}")
    target_compile_features(Kokkos::kokkos INTERFACE cxx_std_20)
    target_link_libraries(Kokkos::kokkos INTERFACE "${Kokkos_CORE_LIBRARY}" OpenMP::OpenMP_CXX)
  endif()
  find_package_handle_standard_args(Kokkos REQUIRED_VARS Kokkos_CORE_LIBRARY VERSION_VAR Kokkos_VERSION)
  return()
endif()

find_package(Kokkos CONFIG QUIET)
# The Kokkos in Debian's Trilinos names an include folder that does not exist.
if(Kokkos_FOUND AND TARGET trilinos_kokkoscore AND Kokkos_INCLUDE_DIRS)
  set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
endif()
find_package_handle_standard_args(Kokkos CONFIG_MODE)
