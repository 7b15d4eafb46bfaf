// SPDX-License-Identifier: Apache-2.0
// Stands in front of a function of the C library for some callers, by changing their references to
// it. As with a Redirection, use it only on an object that has just arrived.
#pragma once

#include <cstddef>
#include <string_view>

#include "recorder/loader/object.hpp"

namespace quern::recorder::loader {

/// A function of the C library, and what some callers are to get in its place.
struct Substitute {
  const char* name;
  void* function;  ///< as the recorder reaches it
  void* wrapper;
  std::string_view other_version{};   ///< one that behaves differently, and is left alone
  const char* only_beside = nullptr;  ///< a function that the caller must import too
  bool is_only_for_calls = false;     ///< so a caller that takes the address keeps the real one
};

bool imports(const Object& caller, const char* name);

inline constexpr std::size_t most_substitutes = 16;

/// At most that many times, and before the first object is shown to the next two.
void add_substitute(const Substitute& substitute);

/// Notes whether `library` has its own definition of a substituted function.
void look_for_rivals_in(const Object& library);

/// Sends one object's calls to the substitutes. A call that may be meant for another definition
/// than the recorder's own is left alone.
void substitute_in(const Object& caller);

/// The function for which `address` is a substitute, or else `address`.
const void* behind_substitute(const void* address);

}  // namespace quern::recorder::loader
