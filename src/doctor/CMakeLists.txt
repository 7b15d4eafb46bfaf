# SPDX-License-Identifier: Apache-2.0
quern_add_layer(doctor USES quern_export quern_launch quern_report quern_symbols SOURCES doctor.cpp executable.cpp installation.cpp machine.cpp program.cpp)
target_link_libraries(quern_doctor PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
