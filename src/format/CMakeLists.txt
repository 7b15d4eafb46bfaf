# SPDX-License-Identifier: Apache-2.0
add_library(quern_format INTERFACE)
configure_file(build.hpp.in generated/format/build.hpp @ONLY)
target_include_directories(quern_format INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(quern_format INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/generated")
