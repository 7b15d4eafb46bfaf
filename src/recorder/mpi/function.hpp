// SPDX-License-Identifier: Apache-2.0
// What the recorder knows of one MPI function.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/mpi.hpp"

namespace quern::recorder::mpi {

enum class Action : std::uint8_t {
  time,  ///< and no more
  init,
  finalize,
  abort,
  send,
  receive,
  send_and_receive,
  probe,
  prepare_send,  ///< a persistent request
  prepare_receive,
  prepare_collective,
  start,
  start_other,  ///< a request of which only the handle matters
  complete,
  free_request,
  collective,
  duplicate,       ///< a communicator
  derive,          ///< a communicator, by a collective over its parent
  gather_members,  ///< a communicator, by a call of its own members only
  free_handle,
  make_window,
  free_window,
  fence,
  access,
};

/// It holds no pointer, so a table of them costs the loader nothing.
struct Function {
  [[nodiscard]] constexpr const char* profiling_name() const { return spelling.data(); }
  [[nodiscard]] constexpr const char* name() const { return spelling.data() + 1; }

  constexpr void add_to_name(std::string_view part) {
    for (const char letter : part) spelling.at(spelling_size++) = letter;
  }

  /// calls.hpp explains the letters.
  constexpr void add_arguments(std::string_view letters) {
    for (const char letter : letters) {
      ++arity;
      if (letter != '.') places.at(static_cast<std::size_t>(letter - 'A')) = arity;
    }
  }

  std::array<char, 40> spelling{};
  std::uint8_t spelling_size = 0;
  std::uint8_t arity = 0;
  bool has_large_counts = false;
  Action action = Action::time;
  format::Collective collective = format::Collective::other;
  std::array<std::uint8_t, 'z' - 'A' + 1> places{};  ///< by letter, counted from 1
};

}  // namespace quern::recorder::mpi
