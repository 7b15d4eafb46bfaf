# SPDX-License-Identifier: Apache-2.0
include(CheckLinkerFlag)
include(CheckCXXCompilerFlag)
find_package(Threads REQUIRED)
quern_link_without_nvcc()

check_cxx_compiler_flag(-Wa,-mbranches-within-32B-boundaries QUERN_CAN_ALIGN_BRANCHES)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" QUERN_HAS_STATIC_CXX_RUNTIME)
add_feature_info("Recorder with its own C++ runtime" QUERN_HAS_STATIC_CXX_RUNTIME "needs libstdc++.a")

# A parent's debug build should not pay for an unoptimised one.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options($<$<NOT:$<CONFIG:Release>>:-O2>)
endif()

include(portability.cmake)

# Makes libNAME.so fit to live in someone else's process.
function(quern_load_into_programs target name)
  target_link_libraries(${target} PRIVATE quern_format)
  if(QUERN_SANITIZE)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  else()
    quern_suit_old_glibc(${target})
  endif()
  set_target_properties(
    ${target}
    PROPERTIES OUTPUT_NAME ${name}
               LIBRARY_OUTPUT_DIRECTORY "${QUERN_BIN_DIR}/${QUERN_RECORDER_FROM_BIN}"
               CXX_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON
               LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_compile_options(${target} PRIVATE -fno-plt -ffunction-sections -fdata-sections)
  # Skylake and its kin do not cache decoded jumps that touch a 32-byte boundary.
  if(QUERN_CAN_ALIGN_BRANCHES)
    target_compile_options(${target} PRIVATE -Wa,-mbranches-within-32B-boundaries)
  endif()
  # nodelete: thread and fork hooks point into the library for the rest of the process's life.
  target_link_options(
    ${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    LINKER:-z,nodelete LINKER:-soname,lib${name}.so LINKER:--gc-sections LINKER:--as-needed)
  # A preloaded library that pulled in this system's libstdc++ would keep a program from loading a
  # newer one later, as Python modules do. Its own hidden copy also avoids the program's operator new.
  if(QUERN_HAS_STATIC_CXX_RUNTIME AND NOT QUERN_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

add_library(
  quern_recorder MODULE
  annotations.cpp
  call_tree.cpp
  clock.cpp
  user_counters.cpp
  destination.cpp
  entry.cpp
  forwarder.cpp
  io.cpp
  launch_sites.cpp
  mapping.cpp
  memory_tracker.cpp
  own_thread.cpp
  path_index.cpp
  profile.cpp
  progress.cpp
  publisher.cpp
  recording.cpp
  regions.cpp
  sections.cpp
  settings.cpp
  sketching.cpp
  spare_descriptor.cpp
  warnings.cpp
  causal/thread_delays.cpp
  causal/scheduler.cpp
  causal/coz.cpp
  causal/rocprofsys.cpp
  device/collector.cpp
  device/counter_plan.cpp
  device/counter_reader.cpp
  device/fence.cpp
  device/history.cpp
  device/aggregator.cpp
  device/registration.cpp
  device/runtimes.cpp
  device/self_check.cpp
  device/tracer_clients.cpp
  device/tracing.cpp
  kokkos/attach.cpp
  kokkos/callback_table.cpp
  kokkos/circumstances.cpp
  kokkos/device_timing.cpp
  kokkos/kernels.cpp
  kokkos/lifecycle.cpp
  kokkos/regions.cpp
  kokkos/shared_callbacks.cpp
  kokkos/views.cpp
  loader/arrivals.cpp
  loader/attaching.cpp
  loader/children.cpp
  loader/dladdr.cpp
  loader/object.cpp
  loader/patch.cpp
  loader/redirect.cpp
  loader/substitute.cpp
  mpi/attach.cpp
  mpi/communicators.cpp
  mpi/library.cpp
  mpi/other_hosts.cpp
  mpi/session.cpp
  mpi/traffic.cpp
  mpi/volume.cpp
  mpi/wrappers.cpp
  perf/event.cpp
  perf/meter.cpp
  sampler/loaded_module.cpp
  sampler/modules.cpp
  sampler/observations.cpp
  sampler/pacer.cpp
  sampler/sampler.cpp
  sampler/stacks.cpp
  sampler/unwind.cpp
  site/folder.cpp
  threads/census.cpp
  threads/watch.cpp
  trace/chunk_file.cpp
  trace/filter.cpp
  trace/trace.cpp
  trace/writer.cpp)
add_library(quern::recorder ALIAS quern_recorder)
target_link_libraries(quern_recorder PRIVATE quern::annotate)
set_target_properties(quern_recorder PROPERTIES EXPORT_NAME recorder)
quern_load_into_programs(quern_recorder quern)
# A program that links another tool defines the same callbacks.
target_link_options(quern_recorder PRIVATE LINKER:-Bsymbolic-functions)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_UNITY_BUILD AND NOT QUERN_HOST_COMPILER)
  target_precompile_headers(quern_recorder PRIVATE <algorithm> <atomic> <chrono> <functional> <map> <memory> <mutex>
                            <optional> <string> <unordered_map> <vector>)
endif()
quern_add_platforms()
install(TARGETS quern_recorder EXPORT quern LIBRARY DESTINATION "${QUERN_RECORDER_DIR}")

set(thread_sources threads/births.cpp threads/next.cpp threads/signal_stack.cpp threads/signals.cpp)
add_library(quern_threads MODULE ${thread_sources})
add_library(quern_waits MODULE ${thread_sources} threads/waits.cpp)
add_library(quern_site MODULE site/preload.cpp loader/arrivals.cpp loader/object.cpp loader/patch.cpp loader/substitute.cpp)
foreach(module threads waits site)
  quern_load_into_programs(quern_${module} quern-${module})
  add_dependencies(quern_recorder quern_${module})
  install(TARGETS quern_${module} LIBRARY DESTINATION "${QUERN_RECORDER_DIR}")
endforeach()

# The module needs the toolkit's headers to build, and links nothing of it.
option(QUERN_WITH_CUDA "Build the CUDA module, if the toolkit's headers are installed" ON)
if(QUERN_WITH_CUDA)
  find_package(CUPTI)
endif()
add_feature_info("CUDA module" CUPTI_FOUND "needs the headers of CUDA 12 or 13, with CUPTI")
if(CUPTI_FOUND)
  add_library(quern_cuda MODULE cuda/buffers.cpp cuda/cupti.cpp cuda/empty_kernel.cpp cuda/limits.cpp cuda/nvtx.cpp
                                cuda/records.cpp cuda/tracer.cpp)
  if(EXISTS "${CUPTI_INCLUDE_DIR}/cupti_range_profiler.h")
    target_sources(quern_cuda PRIVATE cuda/counter_sets.cpp cuda/range_profiler.cpp)
  else()
    target_sources(quern_cuda PRIVATE cuda/no_range_profiler.cpp)
  endif()
  target_link_libraries(quern_cuda PRIVATE CUPTI::headers)
  quern_load_into_programs(quern_cuda quern-cuda)
  add_dependencies(quern_recorder quern_cuda)
  install(TARGETS quern_cuda LIBRARY DESTINATION "${QUERN_RECORDER_DIR}")
endif()

# This one needs nothing of ROCm to build. Where its headers are installed, they check the module.
add_library(quern_hip MODULE hip/calls.cpp hip/gpus.cpp hip/library.cpp hip/module.cpp hip/tracer.cpp hip/work_list.cpp)
find_package(RocprofilerSdk QUIET)
add_feature_info("HIP module checked against ROCm's headers" RocprofilerSdk_FOUND "needs rocprofiler-sdk; the module is built without it too")
if(RocprofilerSdk_FOUND)
  target_sources(quern_hip PRIVATE hip/sdk_layout.cpp)
  set_source_files_properties(hip/sdk_layout.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(quern_hip PRIVATE RocprofilerSdk::headers)
endif()
quern_load_into_programs(quern_hip quern-hip)
add_dependencies(quern_recorder quern_hip)
install(TARGETS quern_hip LIBRARY DESTINATION "${QUERN_RECORDER_DIR}")
