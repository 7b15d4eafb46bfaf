# SPDX-License-Identifier: Apache-2.0
# Finds the headers of rocprofiler-sdk, and those of HIP and HSA that they include, and gives
# RocprofilerSdk::headers. Set RocprofilerSdk_ROOT or ROCM_PATH to choose a ROCm. AMD's own package
# would link the library, which quern loads only when it is asked to.
include(FindPackageHandleStandardArgs)
set(places HINTS ${ROCM_PATH} ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
find_path(RocprofilerSdk_INCLUDE_DIR rocprofiler-sdk/rocprofiler.h ${places})
find_path(RocprofilerSdk_HIP_INCLUDE_DIR hip/amd_detail/hip_api_trace.hpp ${places})
find_path(RocprofilerSdk_HSA_INCLUDE_DIR hsa/hsa_api_trace.h ${places})
find_path(RocprofilerSdk_KMT_INCLUDE_DIR hsakmt/hsakmttypes.h ${places})
set(folders RocprofilerSdk_INCLUDE_DIR RocprofilerSdk_HIP_INCLUDE_DIR RocprofilerSdk_HSA_INCLUDE_DIR RocprofilerSdk_KMT_INCLUDE_DIR)
mark_as_advanced(${folders})

find_package_handle_standard_args(RocprofilerSdk REQUIRED_VARS ${folders})
if(RocprofilerSdk_FOUND AND NOT TARGET RocprofilerSdk::headers)
  add_library(RocprofilerSdk::headers INTERFACE IMPORTED GLOBAL)
  foreach(folder IN LISTS folders)
    target_include_directories(RocprofilerSdk::headers INTERFACE "${${folder}}")
  endforeach()
  target_compile_definitions(RocprofilerSdk::headers INTERFACE __HIP_PLATFORM_AMD__)
endif()
