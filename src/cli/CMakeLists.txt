# SPDX-License-Identifier: Apache-2.0
quern_link_without_nvcc()
quern_layer_sources(
  causal.cpp
  diff.cpp
  doctor.cpp
  export.cpp
  flags.cpp
  history.cpp
  launch_flags.cpp
  pack.cpp
  parser.cpp
  program.cpp
  query.cpp
  reference/completion.cpp
  reference/manual_page.cpp
  reference/markdown.cpp
  report.cpp
  run.cpp
  scaling.cpp
  screen.cpp
  top.cpp
  variations.cpp)
target_link_libraries(quern_command PRIVATE CLI11::CLI11)

add_executable(quern_cli main.cpp)
add_executable(quern::quern ALIAS quern_cli)
target_link_libraries(quern_cli PRIVATE quern_command)
target_compile_options(quern_cli PRIVATE ${QUERN_COMMAND_FLAGS})
set_target_properties(quern_cli PROPERTIES OUTPUT_NAME quern EXPORT_NAME quern RUNTIME_OUTPUT_DIRECTORY "${QUERN_BIN_DIR}")
if(QUERN_SANITIZE)
  target_link_options(quern_cli PRIVATE -no-pie) # the tests start it thousands of times
endif()
add_dependencies(quern_cli quern_recorder)
install(TARGETS quern_cli EXPORT quern)
