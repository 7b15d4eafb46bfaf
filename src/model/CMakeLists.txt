# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  model
  USES quern_format fmt::fmt
  SOURCES chunks.cpp
          extent.cpp
          file.cpp
          lifetime.cpp
          manifest.cpp
          pack.cpp
          process.cpp
          profile_bytes.cpp
          profile_reader.cpp
          results/from_benchmarks.cpp
          results/from_report.cpp
          results/json_field.cpp
          results/results.cpp
          run.cpp
          stack_reader.cpp
          symbols.cpp
          trace_reader.cpp)
target_link_libraries(quern_model PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(ZSTD QUIET IMPORTED_TARGET GLOBAL libzstd>=1.4)
endif()
if(ZSTD_FOUND)
  target_sources(quern_model PRIVATE decompressor.cpp)
  target_link_libraries(quern_model PRIVATE PkgConfig::ZSTD)
else()
  target_sources(quern_model PRIVATE decompressor_without_zstd.cpp)
endif()
