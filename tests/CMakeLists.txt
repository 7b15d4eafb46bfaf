# SPDX-License-Identifier: Apache-2.0
# Units are tested with GoogleTest. Whatever needs a process is tested with pytest, through the
# built command.
find_package(GTest REQUIRED)
if(NOT Kokkos_FOUND)
  message(FATAL_ERROR "The tests need Kokkos: install libtrilinos-kokkos-dev, or set Kokkos_ROOT")
endif()
find_package(Threads REQUIRED)
find_program(QUERN_PYTEST NAMES pytest-3 pytest REQUIRED)
set(QUERN_READERS "${PROJECT_SOURCE_DIR}/build/readers" CACHE PATH "A Python environment with export/readers.txt")
set(QUERN_BORROWED_CLI "" CACHE FILEPATH "Another build's command, to test this recorder with")
if(NOT Kokkos_ENABLE_CUDA)
  add_compile_options(-O0) # the tests' own code: it builds three times as fast
endif()

if(QUERN_BUILD_CLI)
  add_executable(
    unit_tests
    analysis/advice_test.cpp
    analysis/clocks_test.cpp
    analysis/distribution_test.cpp
    analysis/function_names_test.cpp
    analysis/kernel_names_test.cpp
    analysis/predictions_test.cpp
    analysis/race_test.cpp
    analysis/statistics_test.cpp
    explain/blame_test.cpp
    explain/gpu_evidence_test.cpp
    explain/verdict_test.cpp
    format/secrets_test.cpp
    format/values_test.cpp
    host/processor_test.cpp
    model/damage_test.cpp
    model/trace_damage_test.cpp
    recorder/clock_test.cpp
    recorder/history_test.cpp
    ../src/recorder/device/history.cpp
    recorder/host_log_test.cpp
    recorder/label_test.cpp
    recorder/occupancy_test.cpp
    recorder/requests_test.cpp
    recorder/skew_test.cpp
    text/units_test.cpp
    text/text_test.cpp)
  target_link_libraries(unit_tests PRIVATE quern_command GTest::gtest_main)
  target_compile_definitions(unit_tests PRIVATE QUERN_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  if(NOT QUERN_SANITIZE)
    target_compile_options(unit_tests PRIVATE -Og) # the command's code gets this program's copies of inline functions
  endif()
  add_test(NAME units COMMAND unit_tests --gtest_brief=1)
  add_subdirectory(fuzz)
else()
  # ThreadSanitizer would find nothing in the command, which has one thread, and slow it thirtyfold.
  add_custom_target(quern_cli COMMAND "${CMAKE_COMMAND}" -E copy "${QUERN_BORROWED_CLI}" "${PROJECT_BINARY_DIR}/bin/quern")
  add_dependencies(quern_cli quern_recorder)
endif()

add_executable(scripted programs/scripted.cpp)
target_link_libraries(scripted PRIVATE quern::annotate Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(scripted PRIVATE -O1 -fno-optimize-sibling-calls)
add_executable(annotated programs/annotated.c)
target_link_libraries(annotated PRIVATE quern::annotate)
set_target_properties(annotated PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
if(NOT QUERN_SANITIZE)
  add_executable(annotated_static programs/annotated.c)
  target_link_libraries(annotated_static PRIVATE quern::annotate)
  target_link_options(annotated_static PRIVATE -static LINKER:--undefined=dlopen,--undefined=dlsym)
  include(CheckLinkerFlag)
  check_linker_flag(C LINKER:--no-warnings QUERN_LINKER_CAN_BE_QUIET) # about dlopen
  if(QUERN_LINKER_CAN_BE_QUIET)
    target_link_options(annotated_static PRIVATE LINKER:--no-warnings)
  endif()
endif()
add_executable(kokkos_app programs/kokkos_app.cpp)
target_link_libraries(kokkos_app PRIVATE Kokkos::kokkos quern::annotate)
target_compile_options(kokkos_app PRIVATE -g1)
quern_allow_device_code(kokkos_app)
if(Kokkos_CORE_LIBRARY MATCHES "\\.so$" AND NOT QUERN_SANITIZE)
  add_library(kokkos_module MODULE programs/kokkos_app.cpp)
  target_link_libraries(kokkos_module PRIVATE Kokkos::kokkos quern::annotate)
  set_target_properties(kokkos_module PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # the linter has seen it
  quern_allow_device_code(kokkos_module)
  add_dependencies(kokkos_app kokkos_module)
endif()
add_executable(sampled programs/sampled.cpp)
target_link_libraries(sampled PRIVATE quern::annotate Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(sampled PRIVATE -O2 -g -fomit-frame-pointer)
add_executable(touchy programs/touchy.cpp)
target_link_libraries(touchy PRIVATE quern::annotate Threads::Threads ${CMAKE_DL_LIBS})
foreach(padding 1 1000000)
  add_library(plugin_${padding} MODULE programs/touchy_plugin.c)
  target_compile_definitions(plugin_${padding} PRIVATE PADDING=${padding})
  target_link_libraries(plugin_${padding} PRIVATE Threads::Threads)
  add_dependencies(touchy plugin_${padding})
endforeach()
add_executable(without_perf programs/without_perf.c)
add_library(coarse_clock MODULE programs/coarse_clock.c)
add_library(fake_rocprofsys SHARED programs/fake_rocprofsys.cpp)
add_executable(foreign_points programs/foreign_points.cpp)
target_link_libraries(foreign_points PRIVATE quern::annotate fake_rocprofsys ${CMAKE_DL_LIBS})
target_compile_options(foreign_points PRIVATE -g)
add_custom_target(recorder_tests)
add_dependencies(recorder_tests quern_cli scripted annotated kokkos_app sampled touchy without_perf foreign_points)

if(NOT QUERN_SANITIZE STREQUAL "thread")
  add_subdirectory(tpetra)
endif()
add_library(fake_roctx MODULE programs/fake_roctx.cpp)
set_target_properties(fake_roctx PROPERTIES OUTPUT_NAME roctx64)
add_dependencies(recorder_tests fake_roctx)
foreach(runtime cuda amdhip64)
  add_library(fake_runtime_${runtime} MODULE programs/fake_runtime.cpp)
  set_target_properties(fake_runtime_${runtime} PROPERTIES OUTPUT_NAME ${runtime} LIBRARY_OUTPUT_DIRECTORY fake_runtime)
  add_dependencies(recorder_tests fake_runtime_${runtime})
endforeach()
target_compile_definitions(fake_runtime_amdhip64 PRIVATE AS_HIP)
if(TARGET CUPTI::headers AND EXISTS "${CUPTI_INCLUDE_DIR}/cupti_range_profiler.h")
  add_library(fake_cuda SHARED programs/fake_counters.cpp programs/fake_cuda.cpp)
  target_link_libraries(fake_cuda PRIVATE CUPTI::headers ${CMAKE_DL_LIBS})
  set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake)
  add_dependencies(recorder_tests fake_cuda)
  add_subdirectory(gpu)
endif()
if(TARGET sedov_solver)
  add_executable(sedov_without_mpi)
  target_link_libraries(sedov_without_mpi PRIVATE sedov_solver sedov_problem sedov_alone)
  add_dependencies(recorder_tests quern-sedov sedov_without_mpi)
endif()

if(NOT QUERN_SANITIZE)
  add_subdirectory(advice)
  if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
    add_subdirectory(explain)
  endif()
endif()
add_subdirectory(hip)
add_subdirectory(mpi)
add_subdirectory(package)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */test_*.py)
if(TARGET sedov_mpi)
  set(mpiexec "${MPIEXEC_EXECUTABLE}")
endif()
foreach(suite IN LISTS suites)
  string(REGEX REPLACE "/test_(.*)\\.py" ".\\1" name "${suite}")
  cmake_path(GET suite PARENT_PATH layer)
  set(pytest "${QUERN_PYTEST}")
  if(layer STREQUAL "export")
    set(pytest "${QUERN_READERS}/bin/pytest")
  endif()
  add_test(NAME ${name} COMMAND "${pytest}" -q "${CMAKE_CURRENT_SOURCE_DIR}/${suite}")
  set_tests_properties(
    ${name} PROPERTIES LABELS ${layer} ENVIRONMENT
                       "QUERN_BUILD=${PROJECT_BINARY_DIR};QUERN_BUILD_SANITIZE=${QUERN_SANITIZE};QUERN_MPIEXEC=${mpiexec};PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ") # and nothing passed
endforeach()
# These compare planted delays with what was found, and other tests would add delays of their own.
set(timed advice.kokkos_twins advice.rules advice.tutorial causal.experiments causal.ranks causal.what_if explain.kokkos_twins launch.jobs mpi.waits package.benchmark)
set_property(TEST ${timed} APPEND PROPERTY LABELS timed)
set_tests_properties(${timed} PROPERTIES RUN_SERIAL TRUE)
# These try the recorder with long runs, which a sanitised command takes minutes to read.
if(QUERN_BUILD_CLI AND QUERN_BORROWED_CLI)
  add_custom_target(borrowed_cli ALL COMMAND "${CMAKE_COMMAND}" -E copy "${QUERN_BORROWED_CLI}" "${PROJECT_BINARY_DIR}/bin/quern-borrowed")
  set_property(TEST recorder.faults recorder.storage recorder.trace APPEND PROPERTY ENVIRONMENT TEST_COMMAND=quern-borrowed)
endif()
# The longest start first, and then those that mostly wait, so that no core idles at the end.
set_tests_properties(package.consumer PROPERTIES COST 1000 TIMEOUT 900)
set_tests_properties(export.every_figure cli.pack launch.privacy recorder.faults recorder.storage recorder.trace PROPERTIES COST 100)
set_tests_properties(hip.failures launch.signals mpi.attaching mpi.counts mpi.failures mpi.jobs_apart recorder.cuda recorder.deaths
                     recorder.gpu_counters recorder.samples PROPERTIES COST 50)
