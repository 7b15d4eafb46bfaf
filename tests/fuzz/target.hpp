// SPDX-License-Identifier: Apache-2.0
// What the fuzz targets share. Each defines `fuzz`, which may throw only model::Error.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "model/run.hpp"

namespace quern::fuzzing {

void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// In a folder of this process's own.
std::filesystem::path write_file(std::string_view name, std::string_view contents);

/// The input is a whole run: each file follows "\xF5" "FILE", its name and a newline. In a file,
/// "\xF5" "ZERO" and one byte stand for so many times 32 zeros, so that mutations land on data.
model::Run run_from(std::string_view input);

}  // namespace quern::fuzzing
