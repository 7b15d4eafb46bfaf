# SPDX-License-Identifier: Apache-2.0
quern_layer_sources(
  doctor.cpp
  executable.cpp
  gpu.cpp
  gpu_probe.cpp
  gpu_runtime.cpp
  installation.cpp
  machine.cpp
  program.cpp)
