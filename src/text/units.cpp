// SPDX-License-Identifier: Apache-2.0
#include "text/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace quern {
namespace {

// `value` is in the first of `units`, which is never split; each is `step` times the one before.
template <std::size_t Count>
std::string scaled(double value, double step, const std::array<std::string_view, Count>& units) {
  std::size_t unit = 0;
  for (; unit + 1 < Count && value >= 999.5; ++unit) value /= step;
  const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string time_text(std::chrono::duration<double> time) {
  return scaled<4>(time.count() * 1e9, 1000, {"ns", "µs", "ms", "s"});
}

std::string rough_time_text(std::chrono::duration<double> time) {
  const double milliseconds = std::stod(fmt::format("{:.1e}", 1000 * time.count()));
  return milliseconds < 1000 ? fmt::format("{:g} ms", milliseconds)
                             : fmt::format("{:g} s", milliseconds / 1000);
}

std::string size_text(std::uint64_t bytes) {
  return scaled<6>(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
}

std::string bandwidth_text(std::uint64_t bytes, std::chrono::duration<double> time) {
  if (bytes == 0 || time.count() <= 0) return "-";
  return scaled<5>(static_cast<double>(bytes) / time.count(), 1000,
                   {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

std::uint64_t as_count(double figure) {
  return figure > 0 ? static_cast<std::uint64_t>(std::min(figure, 1e18)) : 0;
}

std::string rough_size_text(double bytes) { return size_text(as_count(bytes)); }

std::string speed_text(double bytes_per_s) {
  return bandwidth_text(as_count(bytes_per_s), std::chrono::seconds(1));
}

std::string count_text(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string count_text(std::uint64_t count, std::string_view noun) {
  const std::size_t divider = noun.find('|');
  if (count == 1) return fmt::format("1 {}", noun.substr(0, divider));
  if (divider == std::string_view::npos) return fmt::format("{} {}s", count_text(count), noun);
  return fmt::format("{} {}", count_text(count), noun.substr(divider + 1));
}

std::string share_text(double fraction) {
  const double percent = std::isnan(fraction) ? 0 : 100 * fraction;
  return fmt::format("{:.{}f}%", percent, percent >= 9.95 || percent < 0.05 ? 0 : 1);
}

std::string change_text(double ratio) {
  if (ratio >= 3) return fmt::format("×{:.{}f}", ratio, ratio < 9.95 ? 1 : 0);
  const double percent = 100 * (ratio - 1);
  if (std::abs(percent) < 0.05) return "0%";
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 9.95 ? 1 : 0);
}

std::string call_text(std::chrono::duration<double> time) {
  const double nanoseconds = 1e9 * time.count();
  return nanoseconds < 99.95 ? fmt::format("{:.{}f} ns", nanoseconds, nanoseconds < 9.995 ? 2 : 1)
                             : time_text(time);
}

std::string bar(double fraction, std::size_t columns) {
  if (std::isnan(fraction)) return {};
  constexpr std::array<std::string_view, 8> eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto length = static_cast<std::size_t>(
      std::lround(std::clamp(fraction, 0.0, 1.0) * 8 * static_cast<double>(columns)));
  std::string text;
  for (std::size_t column = 0; column < length / 8; ++column) text += "█";
  return text.append(eighths[length % 8]);
}

}  // namespace quern
