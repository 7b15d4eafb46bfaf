// SPDX-License-Identifier: Apache-2.0
// Libraries that the recorder and the analysis must both know by name.
#pragma once

#include <string_view>

#include "format/affixes.hpp"

namespace quern::interop {

/// Whether the file's name is the stem and then a version or an extension.
constexpr bool is_library(std::string_view path, std::string_view stem) {
  const std::string_view name = format::file_name_of(path);
  return name.substr(0, name.find_first_of(".-")) == stem;
}

constexpr bool is_site_library(std::string_view path) {
  return format::file_name_of(path) == "libquern-site.so";
}

constexpr bool is_hip_runtime(std::string_view path) { return is_library(path, "libamdhip64"); }

constexpr bool is_openmp_runtime(std::string_view path) {
  return is_library(path, "libgomp") || is_library(path, "libomp") ||
         is_library(path, "libiomp5") || is_library(path, "libnvomp") ||
         is_library(path, "libcraymp");
}

}  // namespace quern::interop
