# SPDX-License-Identifier: Apache-2.0
# Finds FFTW 3 in single and double precision. Gives FFTW::fftw, and FFTW::openmp if that was built.
# Set FFTW_ROOT to choose an installation.
include(FindPackageHandleStandardArgs)

find_path(FFTW_INCLUDE_DIR fftw3.h)
foreach(name fftw3 fftw3f fftw3_omp fftw3f_omp)
  find_library(FFTW_${name} ${name})
  mark_as_advanced(FFTW_${name})
endforeach()
find_package_handle_standard_args(FFTW REQUIRED_VARS FFTW_fftw3 FFTW_fftw3f FFTW_INCLUDE_DIR)

if(FFTW_FOUND AND NOT TARGET FFTW::fftw)
  add_library(FFTW::fftw INTERFACE IMPORTED)
  target_include_directories(FFTW::fftw INTERFACE "${FFTW_INCLUDE_DIR}")
  target_link_libraries(FFTW::fftw INTERFACE "${FFTW_fftw3}" "${FFTW_fftw3f}")
  if(FFTW_fftw3_omp AND FFTW_fftw3f_omp)
    add_library(FFTW::openmp INTERFACE IMPORTED)
    target_link_libraries(FFTW::openmp INTERFACE "${FFTW_fftw3_omp}" "${FFTW_fftw3f_omp}" FFTW::fftw)
  endif()
endif()
