// SPDX-License-Identifier: Apache-2.0
// Figures as people read them: three digits and a unit.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace quern {

std::string time_text(std::chrono::duration<double> time);

/// Two digits, for an estimate.
std::string rough_time_text(std::chrono::duration<double> time);

std::string size_text(std::uint64_t bytes);
/// A figure that was computed, cut to what a count can hold.
std::uint64_t as_count(double figure);

/// These two take any figure that was computed, however great.
std::string rough_size_text(double bytes);
std::string speed_text(double bytes_per_s);

std::string bandwidth_text(std::uint64_t bytes, std::chrono::duration<double> time);

/// "1,477".
std::string count_text(std::uint64_t count);

/// "1 thread" or "2 threads". A plural that is not the noun and "s" follows the noun after a bar.
std::string count_text(std::uint64_t count, std::string_view noun);

/// A whole percentage, or tenths below ten.
std::string share_text(double fraction);

/// "+12%" for a ratio of 1.12, and "×4.0" for a large one.
std::string change_text(double ratio);

/// For a mean call, which is known to well below a nanosecond.
std::string call_text(std::chrono::duration<double> time);

/// A bar that fills `columns` at a fraction of one.
std::string bar(double fraction, std::size_t columns);

}  // namespace quern
