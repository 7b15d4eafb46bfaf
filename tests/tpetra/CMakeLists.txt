# SPDX-License-Identifier: Apache-2.0
# The solver is built only where Debian's Trilinos is installed. Tpetra's own CMake package is of
# no use there: it fails unless packages that Tpetra does not depend on are installed too.
find_package(MPI QUIET COMPONENTS CXX)
find_path(Tpetra_INCLUDE_DIR Tpetra_CrsMatrix.hpp PATH_SUFFIXES trilinos)
find_library(Tpetra_LIBRARY trilinos_tpetra)
mark_as_advanced(Tpetra_INCLUDE_DIR Tpetra_LIBRARY)

if(MPI_FOUND AND Tpetra_INCLUDE_DIR AND Tpetra_LIBRARY)
  set(has_tpetra TRUE)
  set(libraries tpetraclassic teuchoskokkoscompat teuchoscomm teuchosparameterlist teuchoscore kokkoscore)
  list(TRANSFORM libraries PREPEND trilinos_)
  add_executable(tpetra_cg tpetra_cg.cpp)
  target_include_directories(tpetra_cg SYSTEM PRIVATE "${Tpetra_INCLUDE_DIR}")
  target_link_libraries(tpetra_cg PRIVATE "${Tpetra_LIBRARY}" ${libraries} MPI::MPI_CXX)
endif()
add_feature_info("Test on a Trilinos solver" has_tpetra "needs Debian's Trilinos and MPI")
