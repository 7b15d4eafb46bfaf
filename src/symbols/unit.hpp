// SPDX-License-Identifier: Apache-2.0
// The debug information of one translation unit, indexed by address.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/symbols.hpp"

namespace quern::symbols {

/// The name itself, if it is not a mangled one.
std::string demangled(const char* name);

template <typename Visit>
void for_each_range(Dwarf_Die& entry, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
    // The linker leaves code that it discarded at zero.
    if (begin > 1 && begin < end) visit(begin, end);
  }
}

class Unit {
 public:
  /// The two are the same, unless the unit's entries are in a .dwo file.
  Unit(Dwarf_Die skeleton, Dwarf_Die entries);

  model::SourceFrames frames_at(std::uint64_t address);

  /// The addresses within these at which the frames may change.
  std::vector<std::uint64_t> boundaries(std::uint64_t begin, std::uint64_t end);

 private:
  /// A piece of a function's code, or of a call that was inlined.
  struct Scope {
    std::uint64_t begin;
    std::uint64_t end;
    Dwarf_Die entry;
  };

  /// The function and the calls that are inlined into it, each before those within it.
  std::vector<Scope>& scopes_in(const Dwarf_Die& function);
  std::string name_of(Dwarf_Die entry) const;
  std::string path_of(const char* file);
  void set_call_site(Dwarf_Die& call, model::SourceFrame& frame);

  Dwarf_Die skeleton_;
  std::vector<Scope> functions_;  ///< by address
  std::unordered_map<const void*, std::vector<Scope>> scopes_;
  std::unordered_map<void*, Dwarf_Die> parents_;
};

}  // namespace quern::symbols
