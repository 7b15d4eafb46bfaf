// SPDX-License-Identifier: Apache-2.0
// A program or library as it lies in memory. Nothing here allocates or calls dlsym, so it works
// before any constructor has run, and leaves dlerror and the libraries' lifetimes alone.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace quern::recorder::loader {

using Address = std::uintptr_t;
using Segment = ElfW(Phdr);
using Symbol = ElfW(Sym);

template <typename Value>
Address address_of(Value* pointer) {
  return reinterpret_cast<Address>(pointer);
}

template <typename Value = void>
Value* pointer_to(Address address) {
  return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <typename Value>
struct Span {
  Value* first = nullptr;
  std::size_t size = 0;

  [[nodiscard]] Value* begin() const { return first; }
  [[nodiscard]] Value* end() const { return first + size; }
};

/// Valid until the object is unloaded.
class Object {
 public:
  explicit Object(const dl_phdr_info& info);

  /// Empty for the program itself.
  [[nodiscard]] const char* path() const { return path_; }
  [[nodiscard]] bool is_program() const { return *path_ == '\0'; }

  /// What its symbols' and segments' addresses count from.
  [[nodiscard]] Address base() const { return base_; }
  [[nodiscard]] Address begin() const { return begin_; }
  [[nodiscard]] Address end() const { return end_; }
  [[nodiscard]] bool holds(Address address) const { return address - begin_ < end_ - begin_; }
  [[nodiscard]] Span<const Segment> segments() const { return segments_; }

  [[nodiscard]] Span<Symbol> symbols() const;
  /// A part of `symbols` that is cheap to list. It has those that other objects are to define, less
  /// the functions whose address a program takes. The next function finds those.
  [[nodiscard]] Span<Symbol> imports() const;
  [[nodiscard]] Symbol* addressed_import(const char* name) const { return look_up(name, false); }
  [[nodiscard]] const char* name_of(const Symbol& symbol) const { return names_ + symbol.st_name; }

  /// False for an import without a version among imports that have one. The C library's all do.
  [[nodiscard]] bool may_be_from_libc(const Symbol& import) const {
    return needed_versions_ == 0 || version_numbers_ == nullptr ||
           version_numbers_[&import - symbols_] > VER_NDX_GLOBAL;
  }

  /// The version that an import asks for, or nothing.
  [[nodiscard]] std::string_view version_of(const Symbol& import) const;

  /// Each is null unless this very object defines `name`.
  [[nodiscard]] Symbol* definition_of(const char* name) const { return look_up(name, true); }
  [[nodiscard]] void* find(const char* name) const;

  /// Searches the segment that holds `place`. That may have gigabytes of GPU code, so the search
  /// starts close by.
  [[nodiscard]] bool has_text_near(std::string_view text, Address place) const;

  /// Calls `visit(const Symbol&, Address& slot)` for each word that the loader fills with the
  /// address of a symbol. Some are variables, which the program may since have changed.
  template <typename Visit>
  void for_each_reference(Visit visit) const {
    for_each_in(data_references_, visit);
    for_each_call(visit);
  }

  /// The same for those that only serve calls, and that the loader may fill at the first one.
  template <typename Visit>
  void for_each_call(Visit visit) const {
    for_each_in(call_references_, visit);
  }

  /// Like `for_each_reference`, for those that now point into `library`.
  template <typename Visit>
  void for_each_reference_into(const Object& library, Visit visit) const {
    const auto if_inside = [&](const Symbol& symbol, Address& slot) {
      if (library.holds(slot)) visit(symbol, slot);
    };
    for_each_in(data_references_, if_inside);
    if (may_call_into(library)) for_each_call(if_inside);
  }

 private:
  [[nodiscard]] Symbol* look_up(const char* name, bool is_defined) const;
  [[nodiscard]] bool may_call_into(const Object& library) const;

  template <typename Visit>
  void for_each_in(Span<const ElfW(Rela)> table, Visit visit) const {
    for (const ElfW(Rela) & reference : table) {
      const Address slot = base_ + reference.r_offset;
      const std::size_t index = ELF64_R_SYM(reference.r_info);
      if (index != 0 && reference.r_addend == 0 && slot % sizeof(Address) == 0)
        visit(symbols_[index], *pointer_to<Address>(slot));
    }
  }

  void read_dynamic_section(const ElfW(Dyn) * entry);

  const char* path_;
  Address base_;
  Span<const Segment> segments_;
  Address begin_ = ~Address{0};
  Address end_ = 0;
  Symbol* symbols_ = nullptr;
  const char* names_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* sysv_hash_ = nullptr;
  const ElfW(Versym) * version_numbers_ = nullptr;
  Address needed_versions_ = 0;
  Span<const ElfW(Rela)> data_references_;
  Span<const ElfW(Rela)> call_references_;
};

/// Calls `visit(const dl_phdr_info&)` in the order of loading. Meanwhile nothing is unloaded.
template <typename Visit>
void for_each_loaded(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* visitor) {
        (*static_cast<Visit*>(visitor))(*info);
        return 0;
      },
      &visit);
}

bool holds(const dl_phdr_info& object, Address address);
std::optional<Object> object_at(Address address);
std::optional<Object> the_program();

/// The file of the library that this code is in, as the loader was given it.
const char* own_file();

template <typename Function>
void* code_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace quern::recorder::loader
