# SPDX-License-Identifier: Apache-2.0
find_package(Threads REQUIRED)
add_feature_info("Benchmark through Kokkos" Kokkos_FOUND "needs Kokkos")

add_executable(direct_calls direct_calls.cpp)
target_link_libraries(direct_calls PRIVATE quern_format quern::annotate Threads::Threads ${CMAKE_DL_LIBS})

add_executable(clone_ranks clone_ranks.cpp)
target_link_libraries(clone_ranks PRIVATE quern_format)

if(Kokkos_FOUND)
  add_executable(kokkos_launches kokkos_launches.cpp)
  target_link_libraries(kokkos_launches PRIVATE Kokkos::kokkos)
  quern_allow_device_code(kokkos_launches)
endif()
