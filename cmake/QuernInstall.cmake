# SPDX-License-Identifier: Apache-2.0
# The CMake package, for find_package(quern).
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/quern")
write_basic_package_version_file(quernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT quern NAMESPACE quern:: FILE quernConfig.cmake DESTINATION "${package_dir}")
install(FILES "${PROJECT_BINARY_DIR}/quernConfigVersion.cmake" DESTINATION "${package_dir}")
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
