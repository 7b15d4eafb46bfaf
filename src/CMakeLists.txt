# SPDX-License-Identifier: Apache-2.0
add_subdirectory(format)
add_subdirectory(recorder)
if(NOT QUERN_BUILD_CLI)
  return()
endif()

# All of the command but main(). Which layer may use which is in docs/architecture.md, and a test holds them to it.
add_library(quern_command STATIC)
target_link_libraries(quern_command PUBLIC quern_format fmt::fmt nlohmann_json::nlohmann_json SQLite3::SQLite3 Threads::Threads
                                    PRIVATE LibArchive::LibArchive Zstd::Zstd ${CMAKE_DL_LIBS})
target_compile_options(quern_command PRIVATE ${QUERN_COMMAND_FLAGS})

# Adds files of the calling folder to that library.
function(quern_layer_sources)
  target_sources(quern_command PRIVATE ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME layer)
  set_source_files_properties(${ARGN} TARGET_DIRECTORY quern_command PROPERTIES UNITY_GROUP ${layer})
endfunction()

foreach(folder text model symbols analysis report export launch session query doctor cli)
  add_subdirectory(${folder})
endforeach()

# A file for each layer keeps several cores busy. One for them all is less work, but takes 5 GB.
if(QUERN_UNITY_BUILD AND NOT QUERN_UNITY_BUILD STREQUAL "WHOLE")
  set_target_properties(quern_command PROPERTIES UNITY_BUILD_MODE GROUP)
  if(PROJECT_IS_TOP_LEVEL AND NOT QUERN_HOST_COMPILER)
    target_precompile_headers(quern_command PRIVATE <algorithm> <chrono> <deque> <filesystem> <fmt/format.h> <functional> <map>
                              <nlohmann/json.hpp> <optional> <set> <unordered_map> <variant>)
  endif()
endif()
