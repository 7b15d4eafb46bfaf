// SPDX-License-Identifier: Apache-2.0
// Stands in front of a library's function without defining its name. The loader therefore binds
// every symbol as it would without the recorder, and an absent function stays absent.
//
// Use it only on an object that has just arrived (see arrivals.cpp). At that moment no other
// thread is loading one.
#pragma once

#include <atomic>

#include "recorder/loader/object.hpp"
#include "recorder/loader/patch.hpp"

namespace quern::recorder::loader {

/// How many objects stand in the loader's list before those that are arriving. They cannot have
/// bound anything to the new ones yet.
inline std::size_t settled_objects = 0;

/// Sends every caller of a library's function to a wrapper. It changes the address in the library's
/// own symbol table, which serves lazy binding, dlsym and all later objects, and then the
/// references that the loader has bound already.
class Redirection {
 public:
  explicit Redirection(const Object& library) : library_(library), patch_(library) {}

  /// Does nothing if the library lacks the function, or it has a wrapper. Otherwise `original` gets
  /// its address.
  void add(const char* name, void* wrapper, std::atomic<void*>& original);

  /// Returns whether the system allowed all of it.
  bool finish();

 private:
  const Object& library_;
  Patch patch_;
  std::size_t change_count_ = 0;
  bool has_failed_ = false;
};

/// Takes a function's definition away, so that weak references to it are null.
void withdraw(const Object& library, const char* name);

}  // namespace quern::recorder::loader
