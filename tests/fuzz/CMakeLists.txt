# SPDX-License-Identifier: Apache-2.0
# One program has all the targets. It needs Clang's AddressSanitizer, and elsewhere is only there
# for the linter.
add_executable(
  fuzzer
  executable.cpp
  labels.cpp
  manifest.cpp
  pack.cpp
  profile.cpp
  results.cpp
  settings.cpp
  target.cpp
  trace.cpp
  unwind.cpp
  "${PROJECT_SOURCE_DIR}/src/recorder/sampler/unwind.cpp")
target_link_libraries(fuzzer PRIVATE quern_command)
if(QUERN_SANITIZE MATCHES "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  target_compile_options(fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -static-libsan)
else()
  set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()
