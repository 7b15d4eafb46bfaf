# SPDX-License-Identifier: Apache-2.0
# The compiler settings of everything in this project. They stay out of a parent project and of
# the installed targets. Also the functions that this project's folders share.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${QUERN_WARNINGS_AS_ERRORS})
if(QUERN_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

# quern itself has no device code, so nvcc_wrapper is to hand it to the host's compiler.
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:QUERN_HAS_DEVICE_CODE>>>>:--host-only>")
  list(APPEND CMAKE_REQUIRED_DEFINITIONS --host-only)
  list(APPEND CMAKE_REQUIRED_LINK_OPTIONS --host-only)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" --host-only --show OUTPUT_VARIABLE QUERN_HOST_COMPILER)
  string(REGEX MATCH "[^ \n]+" QUERN_HOST_COMPILER "${QUERN_HOST_COMPILER}")
endif()

# hipcc too would compile every file for the device, and link HIP's runtime to everything.
if(CMAKE_CXX_COMPILER MATCHES "hipcc$")
  add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:QUERN_HAS_DEVICE_CODE>>>>:-xc++>")
  add_link_options($<$<LINK_LANGUAGE:CXX>:-no-hip-rt> LINKER:--as-needed)
endif()

# For a folder's targets. nvcc_wrapper would link CUDA's runtime in, or with --host-only spoil -Wl.
macro(quern_link_without_nvcc)
  if(QUERN_HOST_COMPILER)
    foreach(rule CREATE_SHARED_LIBRARY CREATE_SHARED_MODULE LINK_EXECUTABLE)
      string(REPLACE "<CMAKE_CXX_COMPILER>" "${QUERN_HOST_COMPILER}" CMAKE_CXX_${rule} "${CMAKE_CXX_${rule}}")
    endforeach()
  endif()
endmacro()

# A parent's settings must not rename or move what the command looks for.
foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER "${config}" config)
  set(CMAKE_${config}_POSTFIX "")
  unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${config})
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY_${config})
endforeach()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion)
# Clang blames the caller for what libstdc++ 12's own std::stable_sort uses.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

if(QUERN_SANITIZE)
  add_compile_options(-fsanitize=${QUERN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${QUERN_SANITIZE})
  add_compile_definitions(QUERN_SANITIZED)
  # The recorder is loaded into programs that have no sanitizer, so the runtime must come with it.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    cmake_path(GET runtime PARENT_PATH runtime_dir)
    add_compile_options("-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignorelist.txt")
    add_link_options(-shared-libsan "LINKER:-rpath,${runtime_dir}")
  endif()
endif()

# For a target that links Kokkos. What nvcc hands to the host compiler cannot pass its strictest checks.
function(quern_allow_device_code target)
  if(Kokkos_ENABLE_HIP)
    set_target_properties(${target} PROPERTIES QUERN_HAS_DEVICE_CODE TRUE)
  elseif(Kokkos_ENABLE_CUDA)
    get_target_property(options ${target} COMPILE_OPTIONS)
    list(REMOVE_ITEM options -Wpedantic -Wshadow -Wconversion -Wsign-conversion)
    set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "${options}" COMPILE_WARNING_AS_ERROR OFF QUERN_HAS_DEVICE_CODE TRUE)
  endif()
endfunction()
