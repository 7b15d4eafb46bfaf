# SPDX-License-Identifier: Apache-2.0
quern_link_without_nvcc()
add_executable(
  quern_cli
  causal.cpp
  command.cpp
  diff.cpp
  doctor.cpp
  experimenter.cpp
  export.cpp
  export_file.cpp
  flags.cpp
  html_file.cpp
  interleave.cpp
  launching.cpp
  main.cpp
  mpi_group.cpp
  named_run.cpp
  pack.cpp
  parser.cpp
  progress.cpp
  reference/completion.cpp
  reference/manual_page.cpp
  reference/markdown.cpp
  report.cpp
  run.cpp
  scaling.cpp
  screen.cpp
  target_code.cpp
  top.cpp)
add_executable(quern::quern ALIAS quern_cli)
target_link_libraries(quern_cli PRIVATE quern_doctor quern_export quern_launch quern_report quern_symbols CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_options(quern_cli PRIVATE ${QUERN_COMMAND_FLAGS})
set_target_properties(quern_cli PROPERTIES OUTPUT_NAME quern EXPORT_NAME quern RUNTIME_OUTPUT_DIRECTORY "${QUERN_BIN_DIR}")
add_dependencies(quern_cli quern_recorder)
install(TARGETS quern_cli EXPORT quern)
