// SPDX-License-Identifier: Apache-2.0
// Stands in for the user library of rocprofiler-systems, whose interface is a table of ten
// functions that a tool fills in.
#include <array>
#include <cstddef>

using Entry = int (*)(const char*);
using Table = std::array<Entry, 10>;

namespace {

Table table{};

int pass_on(std::size_t slot, const char* name) {
  return table[slot] != nullptr ? table[slot](name) : 1;
}

}  // namespace

extern "C" int rocprofsys_user_push_region(const char* name) { return pass_on(4, name); }
extern "C" int rocprofsys_user_pop_region(const char* name) { return pass_on(5, name); }
extern "C" int rocprofsys_user_progress(const char* name) { return pass_on(6, name); }

/// It knows only the mode that merges.
extern "C" int rocprofsys_user_configure(int mode, Table added, Table* former) {
  if (former != nullptr) *former = table;
  for (std::size_t slot = 0; slot < table.size(); ++slot) {
    if (added[slot] != nullptr) table[slot] = added[slot];
  }
  return mode;
}
