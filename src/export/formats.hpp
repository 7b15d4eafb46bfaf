// SPDX-License-Identifier: Apache-2.0
// The formats that a run can be exported to. Each has a file of its own, and a row in formats.cpp.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "export/job.hpp"

namespace quern::exports {

enum class Shape : std::uint8_t {
  stream,   ///< one file, written from start to end
  file,     ///< one file, written in any order
  archive,  ///< OTF2's
};

struct Format {
  std::string_view name;
  std::string_view suffix;  ///< of its default name
  Shape shape;
  bool needs_trace;
  std::string_view library;       ///< that the build needs for it, if any
  void (*write)(const Job& job);  ///< null if the build lacked that
  std::string_view next_step;     ///< "{}" stands for the file, as a word of a shell command
};

const std::vector<Format>& formats();

/// Not a foreign format, but written as they are.
const Format& pack_format();

void write_chrome(const Job& job);
void write_coz(const Job& job);
void write_csv(const Job& job);
void write_cube(const Job& job);
void write_folded(const Job& job);
void write_hatchet(const Job& job);
void write_kp(const Job& job);
void write_otf2(const Job& job);
void write_pack(const Job& job);
void write_perfetto(const Job& job);
void write_pprof(const Job& job);
void write_sqlite(const Job& job);

}  // namespace quern::exports
