# SPDX-License-Identifier: Apache-2.0
# Builds for AArch64 with what make-root unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
cmake_path(SET unpacked NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../build/aarch64")
set(CMAKE_SYSROOT "${unpacked}/root")
set(CMAKE_C_COMPILER "${unpacked}/compiler/usr/bin/aarch64-linux-gnu-gcc-12")
set(CMAKE_CXX_COMPILER "${unpacked}/compiler/usr/bin/aarch64-linux-gnu-g++-12")

# As newer distributions do, so that the sampler meets signed return addresses.
set(CMAKE_C_FLAGS_INIT -mbranch-protection=standard)
set(CMAKE_CXX_FLAGS_INIT "-mbranch-protection=standard -Wno-psabi")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
set(ENV{PKG_CONFIG_LIBDIR} "${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig")

# FindMPI would ask the mpicxx of the host.
set(MPI_SKIP_COMPILER_WRAPPER TRUE)
set(MPI_CXX_HEADER_DIR "${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/openmpi/include" CACHE PATH "")
set(MPI_CXX_LIB_NAMES mpi CACHE STRING "")
set(MPI_mpi_LIBRARY "${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/libmpi.so" CACHE FILEPATH "")
