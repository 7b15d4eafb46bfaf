// SPDX-License-Identifier: Apache-2.0
// The recording options. This table gives the flags of `quern run`, the variables that the
// recorder reads and the list in docs/options.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace quern::format {

struct Option {
  enum class Type : std::uint8_t { path, choice, number };

  std::string_view flag;  ///< with its short form, if any, before a comma
  const char* variable;
  Type type;
  std::string_view values;    ///< choices as "a|b", or a range as "1..9"
  std::string_view fallback;  ///< the default
  std::string_view help;
};

namespace option {
inline constexpr Option output{
    "-o,--output",
    "QUERN_OUTPUT",
    Option::Type::path,
    "DIR",
    "",
    "Where the run goes; without it, a new quern-YYYYMMDD-HHMMSS in the current folder"};
inline constexpr Option gpu{"--gpu",
                            "QUERN_GPU",
                            Option::Type::choice,
                            "auto|fence|launch",
                            "auto",
                            "How GPU work is timed: on the device where that can be done and else "
                            "by fences (auto), by fences, or only its launch"};
inline constexpr Option cupti{"--cupti",
                              "QUERN_CUPTI",
                              Option::Type::path,
                              "FILE",
                              "",
                              "The libcupti.so to use; without it, quern looks for one"};
inline constexpr Option forward{
    "--forward",
    "QUERN_FORWARD",
    Option::Type::choice,
    "none|nvtx|roctx",
    "none",
    "Pass labels on to NVIDIA's or AMD's profiler, and leave the GPU's timing to it"};
inline constexpr Option storage{
    "--storage",
    "QUERN_STORAGE",
    Option::Type::choice,
    "auto|mapped|snapshot",
    "auto",
    "Write straight into the run, or publish snapshots; auto goes by the file system"};
inline constexpr Option snapshot_ms{"--snapshot-ms",
                                    "QUERN_SNAPSHOT_MS",
                                    Option::Type::number,
                                    "1..3600000",
                                    "3000",
                                    "Milliseconds between snapshots"};
inline constexpr Option max_profile_mib{
    "--max-profile-mib",
    "QUERN_MAX_PROFILE_MIB",
    Option::Type::number,
    "1..1024",
    "24",
    "Size limit of each process's profile; near it, new labels are counted together"};
inline constexpr Option clock{
    "--clock",
    "QUERN_CLOCK",
    Option::Type::choice,
    "auto|monotonic",
    "auto",
    "The cycle counter where it is invariant (auto), or always the monotonic clock"};
}  // namespace option

inline constexpr std::array options{
    &option::output,  &option::gpu,         &option::cupti,           &option::forward,
    &option::storage, &option::snapshot_ms, &option::max_profile_mib, &option::clock};

/// Digits only, and at most nine of them.
constexpr std::optional<std::uint32_t> parse_number(std::string_view text) {
  if (text.empty() || text.size() > 9) return std::nullopt;
  std::uint32_t number = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = number * 10 + static_cast<std::uint32_t>(digit - '0');
  }
  return number;
}

constexpr bool accepts(const Option& option, std::string_view value) {
  std::string_view values = option.values;
  switch (option.type) {
    case Option::Type::path: return !value.empty();
    case Option::Type::number: {
      const std::size_t dots = values.find("..");
      const auto number = parse_number(value);
      return number >= parse_number(values.substr(0, dots)) &&
             number <= parse_number(values.substr(dots + 2));
    }
    case Option::Type::choice:
      for (std::size_t bar = values.find('|'); bar != std::string_view::npos;
           bar = values.find('|')) {
        if (values.substr(0, bar) == value) return true;
        values.remove_prefix(bar + 1);
      }
      return values == value;
  }
  return false;
}

}  // namespace quern::format
