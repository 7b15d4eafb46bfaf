# SPDX-License-Identifier: Apache-2.0
find_package(Threads REQUIRED)
add_feature_info("Benchmark through Kokkos" Kokkos_FOUND "needs Kokkos")

add_executable(direct_calls direct_calls.cpp)
target_link_libraries(direct_calls PRIVATE quern_format quern::annotate Threads::Threads ${CMAKE_DL_LIBS})

add_executable(clone_ranks clone_ranks.cpp)
target_link_libraries(clone_ranks PRIVATE quern_format)

if(Kokkos_FOUND)
  foreach(program kokkos_launches twenty_kernels)
    add_executable(${program} ${program}.cpp)
    target_link_libraries(${program} PRIVATE Kokkos::kokkos)
    quern_allow_device_code(${program})
  endforeach()

  add_executable(payoff payoff.cpp)
  target_link_libraries(payoff PRIVATE Kokkos::kokkos quern::annotate Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(payoff PRIVATE -gdwarf-4 -g1) # what Debian's Coz can read
  quern_allow_device_code(payoff)
  set(MPI_CXX_SKIP_MPICXX TRUE)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    target_link_libraries(payoff PRIVATE MPI::MPI_CXX)
    target_compile_definitions(payoff PRIVATE PAYOFF_MPI)
  endif()
endif()
