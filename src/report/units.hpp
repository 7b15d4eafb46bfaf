// SPDX-License-Identifier: Apache-2.0
// Figures as people read them: three digits and a unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/process.hpp"

namespace quern::report {

std::string time_text(model::Seconds time);
std::string size_text(std::uint64_t bytes);
std::string bandwidth_text(std::uint64_t bytes, model::Seconds time);

/// "1,477".
std::string count_text(std::uint64_t count);

/// "1 thread" or "2 threads". A plural that is not the noun and "s" follows the noun after a bar.
std::string count_text(std::uint64_t count, std::string_view noun);

/// A whole percentage, or tenths below ten.
std::string share_text(double fraction);

/// A bar that fills `columns` at a fraction of one.
std::string bar(double fraction, std::size_t columns);

}  // namespace quern::report
