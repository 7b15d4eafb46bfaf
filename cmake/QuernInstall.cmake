# SPDX-License-Identifier: Apache-2.0
# The CMake package, for find_package(quern).
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/quern")
write_basic_package_version_file(quernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT quern NAMESPACE quern:: FILE quernTargets.cmake DESTINATION "${package_dir}")
file(RELATIVE_PATH include_from_package "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/quern" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/package/quernConfig.cmake.in quernConfig.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/quernConfig.cmake" "${PROJECT_BINARY_DIR}/quernConfigVersion.cmake" DESTINATION "${package_dir}")
install(DIRECTORY cmake/package/ DESTINATION "${package_dir}" PATTERN "*.in" EXCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
