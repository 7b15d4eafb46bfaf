// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/redirect.hpp"

#include <algorithm>
#include <array>

namespace quern::recorder::loader {
namespace {

struct Change {
  Address function;
  Address wrapper;

  bool operator==(const Change& other) const {
    return function == other.function && wrapper == other.wrapper;
  }
};

// Those of the one Redirection that can be under way. A thread's stack may be too small for them.
std::array<Change, 1024> redirected;

}  // namespace

void Redirection::add(const char* name, void* wrapper, std::atomic<void*>& original) {
  Symbol* symbol = library_.definition_of(name);
  if (symbol == nullptr || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
      !library_.holds(library_.base() + symbol->st_value))
    return;
  if (change_count_ == redirected.size()) {
    has_failed_ = true;
    return;
  }
  original = pointer_to(library_.base() + symbol->st_value);
  redirected[change_count_++] = {library_.base() + symbol->st_value, address_of(wrapper)};
  // The loader adds the base again, and the sum wraps around.
  if (!patch_.write(symbol->st_value, address_of(wrapper) - library_.base())) has_failed_ = true;
}

bool Redirection::finish() {
  if (change_count_ == 0) return true;
  for_each_loaded([this, index = std::size_t{0}](const dl_phdr_info& info) mutable {
    if (index++ < settled_objects) return;
    const Object caller(info);
    // The library's own unbound references point into it too, though they may mean another's.
    if (caller.begin() == library_.begin()) return;
    Patch patch(caller);
    caller.for_each_reference_into(library_, [&](const Symbol& symbol, Address& slot) {
      const Address now = address_of(library_.find(caller.name_of(symbol)));
      const Change* const changes = redirected.data();
      const bool is_bound_to_it =
          !library_.holds(now) &&
          std::count(changes, changes + change_count_, Change{slot, now}) > 0;
      if (is_bound_to_it && !patch.write(slot, now)) has_failed_ = true;
    });
  });
  return !has_failed_;
}

void withdraw(const Object& library, const char* name) {
  const Address function = address_of(library.find(name));
  if (function == 0) return;
  // The loader passes over a symbol without a value.
  Patch(library).write(library.definition_of(name)->st_value, 0);
  for_each_loaded([function](const dl_phdr_info& info) {
    const Object caller(info);
    Patch patch(caller);
    caller.for_each_reference([&](const Symbol& /*symbol*/, Address& slot) {
      if (slot == function) patch.write(slot, 0);
    });
  });
}

}  // namespace quern::recorder::loader
