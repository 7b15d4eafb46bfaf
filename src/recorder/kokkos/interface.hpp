// SPDX-License-Identifier: Apache-2.0
// The types of the Kokkos Tools C interface, as Kokkos 3.4 to 5.x lay them out. Declaring them here
// lets one build of the recorder serve every Kokkos.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace quern::recorder::kokkos {

/// Passed by value.
struct SpaceHandle {
  std::array<char, 64> name;
};

/// Kokkos leaves the last byte unset.
inline std::string_view name_of(const SpaceHandle& space) {
  return {space.name.data(), strnlen(space.name.data(), space.name.size() - 1)};
}

struct ToolSettings {
  bool requires_global_fencing;
  std::array<bool, 255> reserved;
};

using FenceFunction = void (*)(std::uint32_t device_id);

/// Passed by value.
struct ToolProgrammingInterface {
  FenceFunction fence;
  std::array<void (*)(), 31> reserved;
};

}  // namespace quern::recorder::kokkos
