# SPDX-License-Identifier: Apache-2.0
# One program for each target, under Clang's AddressSanitizer. Elsewhere they are only there
# for the linter.
set(targets executable labels manifest pack profile results settings trace unwind)

add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL target.cpp)
target_link_libraries(fuzz_support PUBLIC quern_command)
foreach(target IN LISTS targets)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE fuzz_support quern_command)
  if(QUERN_SANITIZE MATCHES "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer -static-libsan)
  else()
    set_target_properties(fuzz_${target} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endforeach()
target_sources(fuzz_unwind PRIVATE "${PROJECT_SOURCE_DIR}/src/recorder/sampler/unwind.cpp")
