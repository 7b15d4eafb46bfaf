# SPDX-License-Identifier: Apache-2.0
# protozero is headers only, and installs no package of its own. Gives Protozero::Protozero.
include(FindPackageHandleStandardArgs)
find_path(Protozero_INCLUDE_DIR protozero/pbf_writer.hpp)
find_package_handle_standard_args(Protozero REQUIRED_VARS Protozero_INCLUDE_DIR)
if(Protozero_FOUND AND NOT TARGET Protozero::Protozero)
  add_library(Protozero::Protozero INTERFACE IMPORTED GLOBAL)
  target_include_directories(Protozero::Protozero INTERFACE "${Protozero_INCLUDE_DIR}")
endif()
