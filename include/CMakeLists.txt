# SPDX-License-Identifier: Apache-2.0
add_library(quern_annotate INTERFACE)
add_library(quern::annotate ALIAS quern_annotate)
set_target_properties(quern_annotate PROPERTIES EXPORT_NAME annotate)
target_sources(quern_annotate INTERFACE FILE_SET HEADERS FILES quern/annotate.h quern/annotate.hpp quern/causal.h)
install(TARGETS quern_annotate EXPORT quern FILE_SET HEADERS)

# cmake/package/QuernHarness.cmake makes the targets of the rest.
install(DIRECTORY quern TYPE INCLUDE)
