// SPDX-License-Identifier: Apache-2.0
// Words for a run and its parts, which the terminal, the web page and error messages share.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/tables/column.hpp"

namespace quern::report {

/// A number as people read it in that unit.
std::string figure_text(analysis::Unit unit, double value);

/// The label, or a stand-in if it is empty.
std::string shown_name(std::string_view label);

/// The same for a View's label.
std::string_view view_name(std::string_view label);

/// As in "Kokkos 4.6.1 OpenMP, 16 threads, 8 ranks".
std::string platform_text(const analysis::Summary& summary);

/// A path as one word of a shell command, which no program takes for a flag.
std::string path_word(const std::filesystem::path& path);

/// As it could be pasted into a shell.
std::string command_text(const std::vector<std::string_view>& command);

/// A sentence on the first execution that failed, or nothing.
std::string failure_text(const analysis::Summary& summary);

/// As in "exited with status 1".
std::string fate_text(const analysis::Execution& execution);

}  // namespace quern::report
