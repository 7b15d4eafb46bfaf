# SPDX-License-Identifier: Apache-2.0
quern_call_foreign_interfaces()
quern_add_layer(doctor USES quern_export quern_launch quern_report quern_symbols SOURCES doctor.cpp executable.cpp gpu.cpp gpu_probe.cpp gpu_runtime.cpp installation.cpp machine.cpp program.cpp)
target_link_libraries(quern_doctor PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
