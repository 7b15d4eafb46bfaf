# SPDX-License-Identifier: Apache-2.0
quern_layer_sources(
  ballast.cpp
  batch_job.cpp
  child.cpp
  environment.cpp
  git.cpp
  helper.cpp
  launch.cpp
  run_directory.cpp
  scratch.cpp
  shared_run.cpp
  signal_relay.cpp
  spool.cpp
  whole_file.cpp
  witness.cpp)
