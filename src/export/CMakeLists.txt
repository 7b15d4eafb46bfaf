# SPDX-License-Identifier: Apache-2.0
quern_layer_sources(
  chrome.cpp
  coz.cpp
  csv.cpp
  cube.cpp
  database.cpp
  destination.cpp
  folded.cpp
  formats.cpp
  hatchet.cpp
  job.cpp
  kp.cpp
  output.cpp
  own_costs.cpp
  pack.cpp
  stacks.cpp
  tar.cpp)

# quern_export_with(MACRO FORMATS LIBRARY TARGET SOURCE...) adds formats if their library was found.
function(quern_export_with macro formats library target)
  if(TARGET ${target})
    set(found ON)
    quern_layer_sources(${ARGN})
    target_link_libraries(quern_command PRIVATE ${target})
    target_compile_definitions(quern_command PRIVATE ${macro})
  endif()
  add_feature_info("Export to ${formats}" found "needs ${library}")
endfunction()

find_package(Protozero QUIET)
quern_export_with(QUERN_HAS_PROTOZERO "Perfetto and pprof" protozero Protozero::Protozero perfetto.cpp pprof.cpp)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(OTF2 QUIET IMPORTED_TARGET GLOBAL otf2>=3.0)
endif()
quern_export_with(QUERN_HAS_OTF2 OTF2 "OTF2 3 and pkg-config" PkgConfig::OTF2 otf2.cpp otf2_errors.cpp otf2_messages.cpp)
