// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/redirect.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "format/code.hpp"

namespace quern::recorder::loader {
namespace {

struct Pages {
  Address begin = 0;
  Address end = 0;
  int protection = 0;
};

// As the loader left them: it protects the whole pages of PT_GNU_RELRO after it has written there.
Pages pages_around(const Object& object, Address address) {
  const Address page_mask = ~Address{getauxval(AT_PAGESZ) - 1};
  Pages found;
  for (const Segment& segment : object.segments()) {
    const Address begin = (object.base() + segment.p_vaddr) & page_mask;
    const Address end = object.base() + segment.p_vaddr + segment.p_memsz;
    if (address < begin || address >= end) continue;
    if (segment.p_type == PT_GNU_RELRO && address < (end & page_mask))
      return {begin, end & page_mask, PROT_READ};
    if (segment.p_type == PT_LOAD) {
      found = {begin, end,
               PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                   ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0)};
    }
  }
  return found;
}

bool is_import_of(const Object& caller, const Symbol& symbol, const char* name) {
  const char* own_name = caller.name_of(symbol);
  // With a value, the caller's stub is the function's address for the recorder too.
  return symbol.st_shndx == SHN_UNDEF && symbol.st_value == 0 && *own_name == *name &&
         std::strcmp(own_name, name) == 0;
}

struct Change {
  Address function;
  Address wrapper;

  bool operator==(const Change& other) const {
    return function == other.function && wrapper == other.wrapper;
  }
};

// Those of the one Redirection that can be under way. A thread's stack may be too small for them.
std::array<Change, 1024> redirected;

constexpr std::size_t most_substitutes = 16;
std::array<Substitute, most_substitutes> substitutes{};
std::size_t substitute_count = 0;

// With RTLD_DEEPBIND, a caller may look names up in another order than the recorder does. So a lazy
// reference is left alone once its name has had a second definition.
std::array<bool, most_substitutes> has_rival{};

// A process may have a hundred thousand imports, so most are ruled out by two letters.
std::array<bool, 256> is_substitutes_start{};

unsigned char start_of(const char* name) {
  return static_cast<unsigned char>(name[0] != '\0' ? name[0] * 7 + name[1] : 0);
}

bool applies(const Substitute& substitute, const Object& caller, const Symbol& import) {
  return is_import_of(caller, import, substitute.name) &&
         (substitute.other_version.empty() ||
          caller.version_of(import) != substitute.other_version) &&
         (substitute.only_beside == nullptr || imports(caller, substitute.only_beside));
}

void rebind(std::size_t index, const Object& caller, const Symbol& import, Patch& patch) {
  const Substitute& substitute = substitutes[index];
  caller.for_each_reference([&](const Symbol& symbol, Address& slot) {
    if (&symbol == &import && slot == address_of(substitute.function))
      patch.write(slot, address_of(substitute.wrapper));
  });
  // Until its first call, a lazy reference points at the caller's own stub.
  caller.for_each_call([&](const Symbol& symbol, Address& slot) {
    if (&symbol == &import && caller.holds(slot) && !has_rival[index])
      patch.write(slot, address_of(substitute.wrapper));
  });
}

}  // namespace

bool Patch::write(Address& word, Address value) {
  const Address address = address_of(&word);
  if (address < begin_ || address >= end_) {
    const Pages pages = pages_around(object_, address);
    if ((pages.protection & PROT_WRITE) == 0) {
      protect_again();
      begin_ = end_ = 0;
      if (pages.protection == 0 || mprotect(pointer_to(pages.begin), pages.end - pages.begin,
                                            pages.protection | PROT_WRITE) != 0)
        return false;
      begin_ = pages.begin;
      end_ = pages.end;
      protection_ = pages.protection;
    }
  }
  __atomic_store_n(&word, value, __ATOMIC_RELEASE);
  return true;
}

void Patch::protect_again() const {
  if (begin_ != end_) mprotect(pointer_to(begin_), end_ - begin_, protection_);
}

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

bool imports(const Object& caller, const char* name) {
  const Span<Symbol> symbols = caller.imports();
  return std::any_of(symbols.begin(), symbols.end(),
                     [&](const Symbol& symbol) { return is_import_of(caller, symbol, name); });
}

void add_substitute(const Substitute& substitute) {
  is_substitutes_start[start_of(substitute.name)] = true;
  substitutes.at(substitute_count++) = substitute;
}

void look_for_rivals_in(const Object& library) {
  for (std::size_t index = 0; index < substitute_count; ++index) {
    if (library.find(substitutes[index].name) != nullptr &&
        !library.holds(address_of(substitutes[index].function)) &&
        !format::is_library(library.path(), "libc"))
      has_rival[index] = true;
  }
}

void substitute_in(const Object& caller) {
  Patch patch(caller);
  for (const Symbol& import : caller.imports()) {
    if (!caller.may_be_from_libc(import) || !is_substitutes_start[start_of(caller.name_of(import))])
      continue;
    for (std::size_t index = 0; index < substitute_count; ++index) {
      if (applies(substitutes[index], caller, import)) rebind(index, caller, import, patch);
    }
  }
}

const void* behind_substitute(const void* address) {
  for (std::size_t index = 0; index < substitute_count; ++index) {
    if (substitutes[index].wrapper == address) return substitutes[index].function;
  }
  return address;
}

}  // namespace quern::recorder::loader
