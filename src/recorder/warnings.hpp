// SPDX-License-Identifier: Apache-2.0
// The few lines that the recorder prints, for what the profile cannot hold or the user must hear at
// once. Everything else is counted as an anomaly, and left to the report.
#pragma once

#include <string>
#include <string_view>

namespace quern::recorder {

/// The words for an errno. Unlike strerror, it is safe on any thread.
std::string describe_error(int error);

/// Prints one line on standard error.
void warn(std::string_view message);

/// Says that `path` cannot be written and what follows from that.
std::string cannot_write(std::string_view path, int error, std::string_view consequence);

/// Prints that, once in a process.
void warn_cannot_write(std::string_view path, int error, std::string_view consequence);

}  // namespace quern::recorder
