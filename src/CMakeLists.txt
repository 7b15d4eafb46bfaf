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

# A unity build makes three files of it, which keep a few cores busy. One file is less work, but takes 5 GB.
if(NOT QUERN_UNITY_BUILD STREQUAL "WHOLE")
  set_target_properties(quern_command PROPERTIES UNITY_BUILD_MODE GROUP)
  if(QUERN_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(quern_command PRIVATE --param=ggc-min-heapsize=1000000) # below 1 GB, it would find little garbage
  endif()
endif()

function(quern_add_layers unity_group)
  foreach(folder IN LISTS ARGN)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Adds files of the calling folder to the library.
function(quern_layer_sources)
  target_sources(quern_command PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY quern_command PROPERTIES UNITY_GROUP ${unity_group})
endfunction()

quern_add_layers(lower text model symbols launch)
quern_add_layers(middle analysis)
quern_add_layers(upper report export session query doctor cli)
