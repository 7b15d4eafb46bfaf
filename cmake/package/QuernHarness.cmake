# SPDX-License-Identifier: Apache-2.0
# The targets that users compile against their own Kokkos, and quern_add_benchmark().
cmake_policy(VERSION 3.23...3.31)

# Writes quern_project.hpp at each build of `target`, for the project that `folder` belongs to.
function(_quern_stamp target folder)
  foreach(fact NAME VERSION SOURCE_DIR BINARY_DIR)
    get_directory_property(${fact} DIRECTORY "${folder}" DEFINITION PROJECT_${fact})
  endforeach()
  string(MAKE_C_IDENTIFIER "quern_stamp_${NAME}" stamp)
  set(header "${BINARY_DIR}/${stamp}.dir/quern_project.hpp")
  if(NOT TARGET ${stamp})
    file(MAKE_DIRECTORY "${BINARY_DIR}/${stamp}.dir")
    add_custom_target(
      ${stamp}
      COMMAND "${CMAKE_COMMAND}" "-DNAME=${NAME}" "-DVERSION=${VERSION}" "-DSOURCE_DIR=${SOURCE_DIR}" "-DHEADER=${header}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/stamp.cmake"
      BYPRODUCTS "${header}"
      COMMENT "Looking up the commit of ${NAME}"
      VERBATIM)
  endif()
  add_dependencies(${target} ${stamp})
  target_include_directories(${target} INTERFACE "${BINARY_DIR}/${stamp}.dir")
endfunction()

# Links `target` to a library of the user's, if that can be seen from here and is the first such.
function(_quern_link_if_seen target library)
  get_target_property(is_linked ${target} QUERN_LINKS_${library})
  if(TARGET ${library} AND NOT is_linked)
    target_link_libraries(${target} INTERFACE ${library})
    set_target_properties(${target} PROPERTIES QUERN_LINKS_${library} TRUE)
  endif()
endfunction()

function(_quern_link_harness)
  _quern_link_if_seen(quern::benchmark Kokkos::kokkos)
  _quern_link_if_seen(quern::benchmark benchmark::benchmark)
  _quern_link_if_seen(quern::session Kokkos::kokkos)
  _quern_link_if_seen(quern::gtest_main GTest::gtest)
  _quern_link_if_seen(quern::catch2_main Catch2::Catch2)
  if(TARGET Catch2::Catch2)
    # Version 2 is a header, and version 3 may be installed beside it.
    get_target_property(type Catch2::Catch2 TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
      target_compile_definitions(quern::catch2_main INTERFACE QUERN_CATCH2_IS_A_HEADER)
    endif()
  endif()
endfunction()

# `user_folder` is where quern was asked for. Pass GLOBAL if that is above the current folder.
function(_quern_add_harness include_dir user_folder)
  if(TARGET quern::session)
    return()
  endif()
  foreach(name benchmark session benchmark_main gtest_main catch2_main)
    add_library(quern::${name} INTERFACE IMPORTED ${ARGN})
    target_include_directories(quern::${name} INTERFACE "${include_dir}")
    target_compile_features(quern::${name} INTERFACE cxx_std_17)
  endforeach()
  foreach(name benchmark gtest catch2)
    target_sources(quern::${name}_main INTERFACE "${include_dir}/quern/mains/${name}.cpp")
  endforeach()
  target_link_libraries(quern::benchmark_main INTERFACE quern::benchmark)
  target_link_libraries(quern::gtest_main INTERFACE quern::session)
  target_link_libraries(quern::catch2_main INTERFACE quern::session)
  _quern_stamp(quern::benchmark "${user_folder}")

  target_compile_definitions(quern::session INTERFACE "QUERN_RECORDER_PATH=\"$<TARGET_FILE:quern::recorder>\"")
  add_dependencies(quern::session quern::recorder)
  if(TARGET quern::quern)
    target_compile_definitions(quern::session INTERFACE "QUERN_COMMAND_PATH=\"$<TARGET_FILE:quern::quern>\"")
    add_dependencies(quern::session quern::quern)
  endif()

  # The user may find Kokkos and the frameworks later, in any folder that sees these targets.
  set(folder "${user_folder}")
  while(folder)
    cmake_language(DEFER DIRECTORY "${folder}" CALL _quern_link_harness)
    if(NOT "GLOBAL" IN_LIST ARGN)
      break()
    endif()
    get_directory_property(folder DIRECTORY "${folder}" PARENT_DIRECTORY)
  endwhile()
endfunction()

# quern_add_benchmark(NAME [SOURCES] FILE... [LIBRARIES LIBRARY...])
function(quern_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES AND NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "quern_add_benchmark(${name}) has no sources. Name them after ${name}.")
  endif()
  if(NOT TARGET benchmark::benchmark)
    find_package(benchmark 1.7 REQUIRED)
  endif()
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE quern::benchmark_main benchmark::benchmark
                                        $<TARGET_NAME_IF_EXISTS:Kokkos::kokkos> ${arg_LIBRARIES})
endfunction()
