# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  model
  USES quern_format fmt::fmt
  SOURCES archive.cpp
          causal_reader.cpp
          chunks.cpp
          explain_inputs.cpp
          extent.cpp
          file.cpp
          host_file.cpp
          lifetime.cpp
          listing.cpp
          manifest.cpp
          pack.cpp
          process.cpp
          profile_bytes.cpp
          profile_reader.cpp
          run.cpp
          stack_reader.cpp
          symbols.cpp
          trace_reader.cpp)
target_link_libraries(quern_model PRIVATE LibArchive::LibArchive nlohmann_json::nlohmann_json Threads::Threads Zstd::Zstd)
