# SPDX-License-Identifier: Apache-2.0
option(QUERN_SEDOV_MPI "Build quern-sedov with MPI, if there is one" ON)
if(QUERN_SEDOV_MPI)
  set(MPI_CXX_SKIP_MPICXX TRUE)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
add_feature_info("quern-sedov with MPI" MPI_CXX_FOUND "needs MPI")

# Only what links Kokkos goes through a GPU's compiler.
add_library(sedov_problem STATIC capacity.cpp materials.cpp options.cpp partition.cpp)
add_library(sedov_solver OBJECT elements.cpp main.cpp mesh.cpp nodes.cpp results.cpp state.cpp vtk.cpp)
target_link_libraries(sedov_solver PUBLIC sedov_problem Kokkos::kokkos quern::annotate)
quern_allow_device_code(sedov_solver)
if(QUERN_BUILD_TESTS)
  target_compile_options(sedov_solver PRIVATE $<$<CONFIG:Debug,Plain>:-Og>) # or its tests would take minutes
endif()
if(NOT Kokkos_ENABLE_CUDA)
  # Lines for quern run --sample, with no trace of where it was built.
  target_compile_options(sedov_solver PRIVATE -g1 "-fdebug-prefix-map=${PROJECT_SOURCE_DIR}=." "-fdebug-prefix-map=${PROJECT_BINARY_DIR}=.")
endif()

add_library(sedov_alone STATIC world_alone.cpp)
set(world sedov_alone)
if(QUERN_SEDOV_MPI AND MPI_CXX_FOUND)
  add_library(sedov_mpi STATIC world_mpi.cpp)
  target_link_libraries(sedov_mpi PRIVATE MPI::MPI_CXX quern::annotate)
  set(world sedov_mpi)
endif()

add_executable(quern-sedov)
target_link_libraries(quern-sedov PRIVATE sedov_solver sedov_problem ${world})
set_target_properties(quern-sedov PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${QUERN_BIN_DIR}" INSTALL_RPATH_USE_LINK_PATH TRUE)
install(TARGETS quern-sedov COMPONENT apps)
