// SPDX-License-Identifier: Apache-2.0
// What the environment asks of the recorder.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "format/profile.hpp"

namespace quern::recorder {

struct Settings {
  std::string output;  ///< empty for a new run with the default name
  std::string spool;   ///< empty if the launcher made none
  std::optional<format::Storage> storage;
  std::chrono::milliseconds snapshot_interval{};
  std::size_t max_profile_bytes = 0;
  bool prefer_cycle_counter = true;
  bool trace_devices = true;
  bool fence_devices = true;  ///< those that are not traced
  std::string cupti;
  std::string forward_to;                  ///< empty for none
  std::optional<std::uint32_t> execution;  ///< only under the launcher
  std::int32_t rank = -1;
};

/// A bad value gives a warning and the default.
Settings read_settings();

}  // namespace quern::recorder
