// SPDX-License-Identifier: Apache-2.0
// Two ways to stand in front of a function without defining its name. The loader therefore binds
// every symbol as it would without the recorder, and an absent function stays absent.
//
// Use them only on an object that has just arrived (see arrivals.cpp). At that moment no other
// thread is loading one.
#pragma once

#include <atomic>

#include "recorder/loader/object.hpp"

namespace quern::recorder::loader {

/// How many objects stand in the loader's list before those that are arriving. They cannot have
/// bound anything to the new ones yet.
inline std::size_t settled_objects = 0;

/// Writes to an object's memory, and then protects again what was read-only.
class Patch {
 public:
  explicit Patch(const Object& object) : object_(object) {}
  ~Patch() { protect_again(); }
  Patch(const Patch&) = delete;
  Patch& operator=(const Patch&) = delete;

  /// Returns whether the system allowed it.
  bool write(Address& word, Address value);

 private:
  void protect_again() const;

  const Object& object_;
  Address begin_ = 0;  ///< of the pages that are open
  Address end_ = 0;
  int protection_ = 0;
};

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

/// A function of the C library, and what some callers are to get in its place.
struct Substitute {
  const char* name;
  void* function;  ///< as the recorder reaches it
  void* wrapper;
  std::string_view other_version{};   ///< one that behaves differently, and is left alone
  const char* only_beside = nullptr;  ///< a function that the caller must import too
};

bool imports(const Object& caller, const char* name);

/// For before the first object is shown to the next two.
void add_substitute(const Substitute& substitute);

/// Notes whether `library` has its own definition of a substituted function.
void look_for_rivals_in(const Object& library);

/// Sends one object's calls to the substitutes. A call that may be meant for another definition
/// than the recorder's own is left alone.
void substitute_in(const Object& caller);

/// The function for which `address` is a substitute, or else `address`.
const void* behind_substitute(const void* address);

template <typename Function>
void* code_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace quern::recorder::loader
