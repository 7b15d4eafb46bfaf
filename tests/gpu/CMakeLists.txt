# SPDX-License-Identifier: Apache-2.0
# Kokkos sends whatever links it to nvcc.
find_package(CUDAToolkit REQUIRED)
add_executable(gpu_app gpu_app.cpp)
target_link_libraries(gpu_app PRIVATE Kokkos::kokkos CUDA::cufft ${CMAKE_DL_LIBS})
target_include_directories(gpu_app SYSTEM PRIVATE "${CUPTI_INCLUDE_DIR}")
quern_allow_device_code(gpu_app)
