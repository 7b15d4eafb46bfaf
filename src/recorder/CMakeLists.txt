# SPDX-License-Identifier: Apache-2.0
include(CheckLinkerFlag)
include(CheckCXXCompilerFlag)
find_package(Threads REQUIRED)

add_library(
  quern_recorder MODULE
  annotations.cpp
  call_tree.cpp
  clock.cpp
  counters.cpp
  destination.cpp
  entry.cpp
  io.cpp
  mapping.cpp
  memory_ledger.cpp
  path_index.cpp
  profile.cpp
  publisher.cpp
  recording.cpp
  regions.cpp
  sampling.cpp
  sections.cpp
  settings.cpp
  kokkos/attach.cpp
  kokkos/device_fence.cpp
  kokkos/kernels.cpp
  kokkos/lifecycle.cpp
  kokkos/regions.cpp
  kokkos/views.cpp)
target_link_libraries(quern_recorder PRIVATE quern_format quern::annotate Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(
  quern_recorder
  PROPERTIES OUTPUT_NAME quern
             EXPORT_NAME recorder
             LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/${QUERN_RECORDER_FROM_BIN}"
             CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON
             LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_compile_options(quern_recorder PRIVATE -fno-plt -ffunction-sections -fdata-sections)
# Skylake and its kin do not cache decoded jumps that touch a 32-byte boundary.
check_cxx_compiler_flag(-Wa,-mbranches-within-32B-boundaries QUERN_CAN_ALIGN_BRANCHES)
if(QUERN_CAN_ALIGN_BRANCHES)
  target_compile_options(quern_recorder PRIVATE -Wa,-mbranches-within-32B-boundaries)
endif()
# nodelete: thread and fork hooks point into the library for the rest of the process's life.
target_link_options(
  quern_recorder PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,nodelete LINKER:-soname,libquern.so LINKER:--gc-sections LINKER:--as-needed)

# A preloaded library that pulled in this system's libstdc++ would keep a program from loading a
# newer one later, as Python modules do. Its own hidden copy also avoids the program's operator new.
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" QUERN_HAS_STATIC_CXX_RUNTIME)
if(QUERN_HAS_STATIC_CXX_RUNTIME AND NOT QUERN_SANITIZE)
  target_link_options(quern_recorder PRIVATE -static-libstdc++ -static-libgcc)
endif()
add_feature_info("Recorder with its own C++ runtime" QUERN_HAS_STATIC_CXX_RUNTIME "needs libstdc++.a")

install(TARGETS quern_recorder EXPORT quern LIBRARY DESTINATION "${QUERN_RECORDER_DIR}")
