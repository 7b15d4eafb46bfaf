# SPDX-License-Identifier: Apache-2.0
# It also stands for the other folders that are only headers: host, interop, options and secrets.
add_library(quern_format INTERFACE)
configure_file(build.hpp.in generated/format/build.hpp @ONLY)
target_include_directories(quern_format INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(quern_format INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/generated")
