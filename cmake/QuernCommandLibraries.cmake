# SPDX-License-Identifier: Apache-2.0
# The libraries that the command needs. A parent project may have its own; where one is missing, that
# project gets the recorder alone.
find_package(Threads REQUIRED)
set(need REQUIRED)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(need QUIET)
endif()
foreach(package_and_version "fmt;9" "nlohmann_json;3.10" "CLI11;2.1" "SQLite3;3.29" "LibArchive;3.3.3" "Zstd;1.4")
  list(GET package_and_version 0 package)
  set(target ${package}::${package})
  if(NOT TARGET ${target})
    find_package(${package_and_version} ${need})
  endif()
  if(TARGET SQLite::SQLite3 AND NOT TARGET SQLite3::SQLite3) # older versions of CMake have only this name
    add_library(SQLite3::SQLite3 INTERFACE IMPORTED)
    target_link_libraries(SQLite3::SQLite3 INTERFACE SQLite::SQLite3)
  endif()
  if(QUERN_BUILD_CLI AND NOT TARGET ${target})
    list(JOIN package_and_version " " wanted)
    message(STATUS "quern: building the recorder without the command, which needs ${wanted} or later")
    set(QUERN_BUILD_CLI OFF)
  endif()
endforeach()
