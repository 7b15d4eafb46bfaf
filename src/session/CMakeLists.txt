# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  session
  USES quern_export quern_launch quern_report quern_symbols
  SOURCES bandwidth.cpp
          code_lookup.cpp
          complain.cpp
          experimenter.cpp
          export_file.cpp
          html_file.cpp
          interleave.cpp
          merge.cpp
          mpi_group.cpp
          progress.cpp
          record.cpp
          stored_results.cpp
          target_code.cpp
          whole_run.cpp)
target_link_libraries(quern_session PRIVATE Threads::Threads Zstd::Zstd ${CMAKE_DL_LIBS})
# Its loops are the yardstick, however the rest is built.
set_source_files_properties(bandwidth.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)
