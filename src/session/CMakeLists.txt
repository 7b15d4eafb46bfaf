# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  session
  USES quern_export quern_launch quern_report quern_symbols
  SOURCES complain.cpp
          experimenter.cpp
          export_file.cpp
          html_file.cpp
          interleave.cpp
          merge.cpp
          mpi_group.cpp
          progress.cpp
          record.cpp
          sample_names.cpp
          stored_results.cpp
          target_code.cpp
          whole_run.cpp)
target_link_libraries(quern_session PRIVATE Threads::Threads Zstd::Zstd ${CMAKE_DL_LIBS})
