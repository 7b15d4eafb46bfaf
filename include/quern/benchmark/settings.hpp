// SPDX-License-Identifier: Apache-2.0
// What the harness adds to Google Benchmark's flags, and what its cases share.
#pragma once

#include <array>
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace quern::detail {

struct Settings {
  bool flushes_caches = false;
  bool shows_kernels = false;
  double most_warm_up_s = 1;
  double most_untimed_s = 1;
  double copy_gb_s = -1;  ///< below zero until it is measured or given

  bool has_cases = false;
  bool has_failed = false;
};

inline Settings settings;

struct HarnessFlag {
  std::string_view name;
  std::string_view value;  ///< empty for a switch
  std::string_view help;
  bool* is_on;
  double* number;
};

inline constexpr std::array<HarnessFlag, 5> harness_flags{{
    {"--quern_flush_caches", "", "Empty the caches before each call", &settings.flushes_caches,
     nullptr},
    {"--quern_kernels", "", "Break each case down by kernel", &settings.shows_kernels, nullptr},
    {"--quern_max_warmup", "SECONDS", "The most time for warming up (default 1)", nullptr,
     &settings.most_warm_up_s},
    {"--quern_max_untimed", "SECONDS", "The most time for set-up and flushing (default 1)", nullptr,
     &settings.most_untimed_s},
    {"--quern_copy_bandwidth", "GB/S", "Do not measure it; 0 leaves it out", nullptr,
     &settings.copy_gb_s},
}};

/// Returns whether the word is one of these flags. Throws std::invalid_argument for a bad value.
inline bool take_harness_flag(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const std::string value = word.size() > name.size() ? word.substr(name.size() + 1) : "";
  for (const HarnessFlag& flag : harness_flags) {
    if (flag.name != name) continue;
    if (flag.is_on != nullptr) {
      if (!value.empty() && value != "true" && value != "false")
        throw std::invalid_argument(word + ": give this flag alone, or with =true or =false");
      *flag.is_on = value != "false";
      return true;
    }
    char* end = nullptr;
    const double number = std::strtod(value.c_str(), &end);
    if (value.empty() || *end != '\0' || !std::isfinite(number) || number < 0)
      throw std::invalid_argument(word + ": give a number from 0 up, as in " +
                                  std::string(name).append("=2"));
    *flag.number = number;
    return true;
  }
  return false;
}

}  // namespace quern::detail
