// SPDX-License-Identifier: Apache-2.0
// The fuzz targets, which may throw only model::Error, and what they share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "model/run.hpp"

namespace quern::fuzzing {

void fuzz_executable(std::string_view input);
void fuzz_labels(std::string_view input);
void fuzz_manifest(std::string_view input);
void fuzz_pack(std::string_view input);
void fuzz_profile(std::string_view input);
void fuzz_results(std::string_view input);
void fuzz_settings(std::string_view input);
void fuzz_trace(std::string_view input);
void fuzz_unwind(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// In a folder of this process's own.
std::filesystem::path write_file(std::string_view name, std::string_view contents);

/// The input is a whole run: each file follows "\xF5" "FILE", its name and a newline. In a file,
/// "\xF5" "ZERO" and one byte stand for so many times 32 zeros, so that mutations land on data.
model::Run run_from(std::string_view input);

}  // namespace quern::fuzzing
