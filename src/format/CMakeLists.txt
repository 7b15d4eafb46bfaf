# SPDX-License-Identifier: Apache-2.0
add_library(quern_format INTERFACE)
target_include_directories(quern_format INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(quern_format INTERFACE QUERN_VERSION="${PROJECT_VERSION}")
