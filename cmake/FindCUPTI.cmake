# SPDX-License-Identifier: Apache-2.0
# Finds the headers of CUDA, CUPTI and NVTX, and gives CUPTI::headers. Set CUDAToolkit_ROOT to choose
# a toolkit. CMake's own module would insist on nvcc and on libraries that quern does not link.
include(FindPackageHandleStandardArgs)
find_program(CUPTI_NVCC nvcc)
if(CUPTI_NVCC)
  file(REAL_PATH "${CUPTI_NVCC}" nvcc)
  cmake_path(GET nvcc PARENT_PATH nvcc_folder)
  set(toolkit_of_nvcc "${nvcc_folder}/..")
endif()
# The headers suit any processor, so a cross build may take those of the host.
set(places CMAKE_FIND_ROOT_PATH_BOTH HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH ${toolkit_of_nvcc}
           PATHS /usr/local/cuda PATH_SUFFIXES include extras/CUPTI/include)
find_path(CUPTI_INCLUDE_DIR cupti.h ${places})
find_path(CUPTI_CUDA_INCLUDE_DIR cuda.h ${places})
find_path(CUPTI_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h ${places})
mark_as_advanced(CUPTI_NVCC CUPTI_INCLUDE_DIR CUPTI_CUDA_INCLUDE_DIR CUPTI_NVTX_INCLUDE_DIR)

if(CUPTI_CUDA_INCLUDE_DIR)
  file(STRINGS "${CUPTI_CUDA_INCLUDE_DIR}/cuda.h" CUPTI_IS_OF_CUDA_12_OR_LATER REGEX "^#define CUDA_VERSION 1[2-9]")
endif()
find_package_handle_standard_args(
  CUPTI REQUIRED_VARS CUPTI_INCLUDE_DIR CUPTI_CUDA_INCLUDE_DIR CUPTI_NVTX_INCLUDE_DIR CUPTI_IS_OF_CUDA_12_OR_LATER)
if(CUPTI_FOUND AND NOT TARGET CUPTI::headers)
  add_library(CUPTI::headers INTERFACE IMPORTED GLOBAL)
  target_include_directories(
    CUPTI::headers INTERFACE "${CUPTI_INCLUDE_DIR}" "${CUPTI_CUDA_INCLUDE_DIR}" "${CUPTI_NVTX_INCLUDE_DIR}")
endif()
