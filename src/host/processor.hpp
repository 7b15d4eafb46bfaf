// SPDX-License-Identifier: Apache-2.0
// The name of the host's processor, by which a comparison tells that two runs had different ones.
#pragma once

#include <array>
#include <istream>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace quern::host {

/// From the text of /proc/cpuinfo. For Arm, that has only the numbers of the maker and the design.
inline std::string processor_name(std::istream& cpuinfo) {
  std::map<std::string, std::string> fields;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    if (const std::size_t colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find_first_of("\t:"))] = line.substr(colon + 2);
  }
  if (fields.count("CPU part") == 0) return fields["model name"];

  constexpr std::array<std::pair<std::string_view, const char*>, 5> designs{{
      {"0x41:0xd0c", "Arm Neoverse N1"},
      {"0x41:0xd40", "Arm Neoverse V1"},
      {"0x41:0xd49", "Arm Neoverse N2"},
      {"0x41:0xd4f", "Arm Neoverse V2"},
      {"0x46:0x001", "Fujitsu A64FX"},
  }};
  const std::string numbers = fields["CPU implementer"] + ":" + fields["CPU part"];
  for (const auto& [known, name] : designs) {
    if (known == numbers) return name;
  }
  return "Arm design " + numbers;
}

}  // namespace quern::host
