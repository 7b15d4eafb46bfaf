// SPDX-License-Identifier: Apache-2.0
// Callbacks that pass one event of Kokkos' both to the recorder and to a function of the program's.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace quern::recorder::kokkos {

/// One entry of Kokkos' table of callbacks.
struct Callback {
  std::size_t slot;
  std::string_view events;  ///< what is lost without it, in the report's words
  void* own;

  /// Gives a callback that also calls `theirs`, which may be null. Returns null if there is none
  /// left, or the event cannot be shared.
  void* (*share_with)(void* theirs);

  /// Whether `callback` came from `share_with`.
  bool (*is_shared)(void* callback);
};

inline constexpr std::size_t callback_count = 22;
const std::array<Callback, callback_count>& own_callbacks();

}  // namespace quern::recorder::kokkos
