# SPDX-License-Identifier: Apache-2.0
add_library(transcriber MODULE transcriber.cpp)
target_link_libraries(transcriber PRIVATE CUPTI::headers) # preload libcupti.so to use it

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  foreach(program gpu_app hazards)
    add_executable(${program} ${program}.cpp)
    # Kokkos sends whatever links it to nvcc.
    target_link_libraries(${program} PRIVATE Kokkos::kokkos CUPTI::headers CUDA::cufft ${CMAKE_DL_LIBS})
    quern_allow_device_code(${program})
  endforeach()
  add_library(silent_cupti MODULE silent_cupti.c)
  target_link_libraries(silent_cupti PRIVATE -Wl,--no-as-needed CUDA::cupti)
  add_executable(gpu_twins twins.cpp)
  target_link_libraries(gpu_twins PRIVATE Kokkos::kokkos)
  quern_allow_device_code(gpu_twins)
endif()
