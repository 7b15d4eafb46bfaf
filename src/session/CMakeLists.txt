# SPDX-License-Identifier: Apache-2.0
quern_layer_sources(
  bandwidth.cpp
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
# Its loops are the yardstick, however the rest is built.
set_source_files_properties(bandwidth.cpp TARGET_DIRECTORY quern_command PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
