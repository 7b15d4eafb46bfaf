// SPDX-License-Identifier: Apache-2.0
// Finds the objects that have just arrived: the loader has bound their symbols, and their
// constructors have not run.
//
// The start-up code of every program and library calls __gmon_start__, if anything defines it. That
// needs no wrapper around dlopen, which would change the paths that it searches.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/loader/object.hpp"

namespace quern::recorder::loader {

struct Arrivals {
  std::uint64_t first;  ///< places in the loader's list
  std::uint64_t end;
  bool are_earliest;

  /// Leaves out the library that this code is in.
  void for_each(void (*visit)(const Object&)) const;
};

/// The objects that are new since the last call. `starting` is an address in one that starts now.
std::optional<Arrivals> take_arrivals(Address starting);

/// A sanitizer's own library arrives before instrumented code can run. A constructor sets this.
#ifdef QUERN_SANITIZED
inline bool may_take_arrivals = false;
#else
inline bool may_take_arrivals = true;
#endif

}  // namespace quern::recorder::loader
