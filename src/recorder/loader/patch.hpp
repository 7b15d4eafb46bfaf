// SPDX-License-Identifier: Apache-2.0
// Writes to a loaded object's memory, and then protects again what was read-only.
#pragma once

#include "recorder/loader/object.hpp"

namespace quern::recorder::loader {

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

}  // namespace quern::recorder::loader
