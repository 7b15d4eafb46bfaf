// SPDX-License-Identifier: Apache-2.0
// One export: what every format is written from.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tables/source.hpp"

namespace quern::exports {

/// Why a format's library could not write. Other writing throws std::system_error.
struct WriteError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Job : analysis::Source {
  std::string_view choice{};     ///< of a table or a metric, for a format that holds only one
  std::filesystem::path path{};  ///< to write
};

/// The summary's warnings that bear on whether its tables are whole.
std::vector<std::string> warnings_of_missing_data(const analysis::Summary& summary,
                                                  bool uses_trace);

/// The command's program, without its folder. It names the root where a format needs one.
std::string_view program_of(const analysis::Summary& summary);

/// Rounded, and never negative.
std::int64_t nanoseconds(model::Seconds time);

}  // namespace quern::exports
