// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/object.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace quern::recorder::loader {
namespace {

// A filter rules most names out. Defined symbols stand at the end of the table, grouped by bucket.
// Each has a link that holds its hash, with the lowest bit set for the last of a bucket.
struct GnuHash {
  explicit GnuHash(const std::uint32_t* table)
      : first_hashed(table[1]),
        filter_shift(table[3]),
        filter{pointer_to<const Address>(address_of(table + 4)), table[2]},
        buckets{table + 4 + table[2] * (sizeof(Address) / sizeof *table), table[0]} {}

  [[nodiscard]] std::uint32_t link(std::uint32_t index) const {
    return buckets.end()[index - first_hashed];
  }

  [[nodiscard]] bool may_have(std::uint32_t hash) const {
    constexpr std::uint32_t bits = 8 * sizeof(Address);
    const Address word = filter.first[hash / bits & (filter.size - 1)];
    return (word >> hash % bits & word >> (hash >> filter_shift) % bits & 1U) != 0;
  }

  std::uint32_t first_hashed;
  std::uint32_t filter_shift;
  Span<const Address> filter;
  Span<const std::uint32_t> buckets;
};

std::uint32_t gnu_hash_of(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  return hash;
}

std::uint32_t sysv_hash_of(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char letter : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(letter);
    hash = (hash ^ (hash >> 24U & 0xF0U)) & 0x0FFFFFFFU;
  }
  return hash;
}

// It calls no library: a sanitizer's would object to a search across the program's variables.
__attribute__((no_sanitize("address"))) bool has_text(const char* bytes, std::size_t size,
                                                      std::string_view text) {
  const char* const letters = text.data();
  const std::size_t length = text.size();
  for (std::size_t at = 0; at + length <= size; ++at) {
    std::size_t matched = 0;
    while (matched < length && bytes[at + matched] == letters[matched]) ++matched;
    if (matched == length) return true;
  }
  return false;
}

}  // namespace

Object::Object(const dl_phdr_info& info)
    : path_(info.dlpi_name), base_(info.dlpi_addr), segments_{info.dlpi_phdr, info.dlpi_phnum} {
  for (const Segment& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    begin_ = std::min(begin_, base_ + segment.p_vaddr);
    end_ = std::max(end_, base_ + segment.p_vaddr + segment.p_memsz);
  }
  for (const Segment& segment : segments_) {
    if (segment.p_type == PT_DYNAMIC)
      read_dynamic_section(pointer_to<const ElfW(Dyn)>(base_ + segment.p_vaddr));
  }
}

void Object::read_dynamic_section(const ElfW(Dyn) * entry) {
  std::size_t relative_count = 0;
  for (; entry->d_tag != DT_NULL; ++entry) {
    const std::size_t number = entry->d_un.d_val;
    // The loader has made the addresses absolute, unless the section is read-only.
    const Address address = holds(number) ? number : base_ + number;
    switch (entry->d_tag) {
      case DT_SYMTAB: symbols_ = pointer_to<Symbol>(address); break;
      case DT_STRTAB: names_ = pointer_to<char>(address); break;
      case DT_GNU_HASH: gnu_hash_ = pointer_to<std::uint32_t>(address); break;
      case DT_HASH: sysv_hash_ = pointer_to<std::uint32_t>(address); break;
      case DT_VERSYM: version_numbers_ = pointer_to<ElfW(Versym)>(address); break;
      case DT_VERNEED: needed_versions_ = address; break;
      case DT_RELA: data_references_.first = pointer_to<ElfW(Rela)>(address); break;
      case DT_RELASZ: data_references_.size = number / sizeof(ElfW(Rela)); break;
      case DT_RELACOUNT: relative_count = number; break;
      case DT_JMPREL: call_references_.first = pointer_to<ElfW(Rela)>(address); break;
      case DT_PLTRELSZ: call_references_.size = number / sizeof(ElfW(Rela)); break;
      default: break;
    }
  }
  // These come first and name no symbol. A large program has millions.
  relative_count = std::min(relative_count, data_references_.size);
  data_references_.first += relative_count;
  data_references_.size -= relative_count;
}

// The slots of calls usually form one array, which is much quicker to read than their descriptions.
bool Object::may_call_into(const Object& library) const {
  const std::size_t count = call_references_.size;
  if (count == 0) return false;
  const Address first = call_references_.first->r_offset;
  if (call_references_.first[count - 1].r_offset - first != (count - 1) * sizeof(Address))
    return true;
  const Address* const slots = pointer_to<Address>(base_ + first);
  return std::any_of(slots, slots + count, [&](Address slot) { return library.holds(slot); });
}

Span<Symbol> Object::symbols() const {
  if (gnu_hash_ == nullptr) return imports();
  const GnuHash table(gnu_hash_);
  std::uint32_t last = 0;
  for (const std::uint32_t first : table.buckets) last = std::max(last, first);
  if (last == 0) return imports();
  while ((table.link(last) & 1U) == 0) ++last;
  return {symbols_, last + std::size_t{1}};
}

Span<Symbol> Object::imports() const {
  if (gnu_hash_ == nullptr) return {symbols_, sysv_hash_ != nullptr ? sysv_hash_[1] : 0};
  // An object that defines nothing has an empty table, which does not tell its size.
  std::size_t count = GnuHash(gnu_hash_).first_hashed;
  if (count == 1) {
    for_each_reference([&](const Symbol& symbol, Address& /*slot*/) {
      count = std::max(count, static_cast<std::size_t>(&symbol - symbols_) + 1);
    });
  }
  return {symbols_, count};
}

// Each needed file has a list of versions, and each entry gives the distance to the next.
std::string_view Object::version_of(const Symbol& import) const {
  for (Address at = version_numbers_ != nullptr ? needed_versions_ : 0; at != 0;) {
    const auto& file = *pointer_to<ElfW(Verneed)>(at);
    Address entry = at + file.vn_aux;
    for (std::size_t count = 0; count < file.vn_cnt; ++count) {
      const auto& version = *pointer_to<ElfW(Vernaux)>(entry);
      if (version.vna_other == version_numbers_[&import - symbols_])
        return names_ + version.vna_name;
      entry += version.vna_next;
    }
    at = file.vn_next != 0 ? at + file.vn_next : 0;
  }
  return "";
}

Symbol* Object::look_up(const char* name, bool is_defined) const {
  const auto is_it = [&](std::uint32_t index) {
    return (symbols_[index].st_shndx != SHN_UNDEF) == is_defined &&
           std::strcmp(name_of(symbols_[index]), name) == 0;
  };
  if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
    const GnuHash table(gnu_hash_);
    const std::uint32_t hash = gnu_hash_of(name);
    if (!table.may_have(hash)) return nullptr;
    for (std::uint32_t index = table.buckets.first[hash % table.buckets.size]; index != 0;
         ++index) {
      if ((table.link(index) | 1U) == (hash | 1U) && is_it(index)) return &symbols_[index];
      if ((table.link(index) & 1U) != 0) break;
    }
  } else if (sysv_hash_ != nullptr && sysv_hash_[0] != 0) {
    const Span<const std::uint32_t> buckets{sysv_hash_ + 2, sysv_hash_[0]};
    for (std::uint32_t index = buckets.first[sysv_hash_of(name) % buckets.size]; index != 0;
         index = buckets.end()[index]) {
      if (is_it(index)) return &symbols_[index];
    }
  }
  return nullptr;
}

void* Object::find(const char* name) const {
  const Symbol* symbol = definition_of(name);
  return symbol != nullptr ? pointer_to(base_ + symbol->st_value) : nullptr;
}

bool Object::has_text_near(std::string_view text, Address place) const {
  for (const Segment& segment : segments_) {
    const std::size_t offset = place - (base_ + segment.p_vaddr);
    if (segment.p_type != PT_LOAD || offset >= segment.p_filesz) continue;
    const char* start = pointer_to<char>(place - offset);
    const std::size_t near = offset - std::min<std::size_t>(offset, 65536);
    return has_text(start + near, segment.p_filesz - near, text) || has_text(start, offset, text);
  }
  return false;
}

bool holds(const dl_phdr_info& object, Address address) {
  if (static_cast<std::intptr_t>(address - object.dlpi_addr) < 0) return false;
  return std::any_of(object.dlpi_phdr, object.dlpi_phdr + object.dlpi_phnum,
                     [&](const Segment& segment) {
                       return segment.p_type == PT_LOAD &&
                              address - (object.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
                     });
}

std::optional<Object> object_at(Address address) {
  std::optional<Object> found;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (!found && holds(info, address)) found.emplace(info);
  });
  return found;
}

std::optional<Object> the_program() {
  std::optional<Object> first;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (!first) first.emplace(info);
  });
  return first;
}

const char* own_file() {
  static std::atomic<const char*> path{nullptr};
  if (path == nullptr) {
    const auto own = object_at(address_of(&path));
    path = own ? own->path() : "";
  }
  return path;
}

}  // namespace quern::recorder::loader
