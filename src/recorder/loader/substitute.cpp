// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/substitute.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "interop/libraries.hpp"
#include "recorder/loader/patch.hpp"

namespace quern::recorder::loader {
namespace {

bool is_import_of(const Object& caller, const Symbol& symbol, const char* name) {
  const char* own_name = caller.name_of(symbol);
  // With a value, the caller's stub is the function's address for the recorder too.
  return symbol.st_shndx == SHN_UNDEF && symbol.st_value == 0 && *own_name == *name &&
         std::strcmp(own_name, name) == 0;
}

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
  const auto if_bound = [&](const Symbol& symbol, Address& slot) {
    if (&symbol == &import && slot == address_of(substitute.function))
      patch.write(slot, address_of(substitute.wrapper));
  };
  substitute.is_only_for_calls ? caller.for_each_call(if_bound)
                               : caller.for_each_reference(if_bound);
  // Until its first call, a lazy reference points at the caller's own stub.
  caller.for_each_call([&](const Symbol& symbol, Address& slot) {
    if (&symbol == &import && caller.holds(slot) && !has_rival[index])
      patch.write(slot, address_of(substitute.wrapper));
  });
}

}  // namespace

bool imports(const Object& caller, const char* name) {
  const Span<Symbol> symbols = caller.imports();
  return caller.addressed_import(name) != nullptr ||
         std::any_of(symbols.begin(), symbols.end(),
                     [&](const Symbol& symbol) { return is_import_of(caller, symbol, name); });
}

void add_substitute(const Substitute& substitute) {
  is_substitutes_start[start_of(substitute.name)] = true;
  substitutes[substitute_count++] = substitute;
}

void look_for_rivals_in(const Object& library) {
  for (std::size_t index = 0; index < substitute_count; ++index) {
    if (library.find(substitutes[index].name) != nullptr &&
        !library.holds(address_of(substitutes[index].function)) &&
        !interop::is_library(library.path(), "libc"))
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
  for (std::size_t index = 0; caller.is_program() && index < substitute_count; ++index) {
    const Symbol* import = caller.addressed_import(substitutes[index].name);
    if (import != nullptr && applies(substitutes[index], caller, *import))
      rebind(index, caller, *import, patch);
  }
}

const void* behind_substitute(const void* address) {
  for (std::size_t index = 0; index < substitute_count; ++index) {
    if (substitutes[index].wrapper == address) return substitutes[index].function;
  }
  return address;
}

}  // namespace quern::recorder::loader
