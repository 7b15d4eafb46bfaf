// SPDX-License-Identifier: Apache-2.0
// Regions, marks and counters for quern, in C++. See annotate.h for what they need and cost.
//
//     const quern::Region region("assemble");
//     quern::counter("residual", norm);
#pragma once

#include <string>

#include "quern/annotate.h"

namespace quern {

/// A region that lasts until the end of its scope.
class Region {
 public:
  explicit Region(const char* name) { quern_push_region(name); }
  explicit Region(const std::string& name) : Region(name.c_str()) {}
  ~Region() { quern_pop_region(); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

inline void mark(const char* name) { quern_mark(name); }
inline void mark(const std::string& name) { quern_mark(name.c_str()); }

inline void counter(const char* name, double value) { quern_counter(name, value); }
inline void counter(const std::string& name, double value) { quern_counter(name.c_str(), value); }

}  // namespace quern
