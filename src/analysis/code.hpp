// SPDX-License-Identifier: Apache-2.0
// A place in the program's code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "format/affixes.hpp"

namespace quern::analysis {

/// A function, at one of its lines if that is known.
struct Code {
  /// Short. With no symbol it is the module and an offset, and in brackets it is quern's word for
  /// the frames that it folded away.
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
  std::string_view module;
  bool is_programs = false;  ///< and not the system's, the standard library's or Kokkos'

  [[nodiscard]] auto key() const { return std::tie(function, file, line, module, is_programs); }
  bool operator<(const Code& other) const { return key() < other.key(); }
};

/// "file.cpp:12", or nothing without a line.
inline std::string place_of(const Code& code) {
  if (code.line == 0) return {};
  return std::string(format::file_name_of(code.file)) + ":" + std::to_string(code.line);
}

/// The same, or else the function.
inline std::string place_or_function_of(const Code& code) {
  return code.line != 0 ? place_of(code) : std::string(code.function);
}

}  // namespace quern::analysis
