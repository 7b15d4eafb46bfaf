// SPDX-License-Identifier: Apache-2.0
// What the recorder and the doctor must both tell from an executable's file. Any other file, and
// any descriptor that cannot be read, gives a plain no.
#pragma once

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "format/affixes.hpp"

namespace quern::interop {

template <typename Record>
std::optional<Record> read_record(int file, std::uint64_t offset) {
  Record record{};
  return pread(file, &record, sizeof record, static_cast<off_t>(offset)) == sizeof record
             ? std::optional(record)
             : std::nullopt;
}

inline std::optional<Elf64_Ehdr> read_elf_header(int file) {
  const auto header = read_record<Elf64_Ehdr>(file, 0);
  const bool is_elf = header && std::memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
                      header->e_ident[EI_CLASS] == ELFCLASS64;
  return is_elf ? header : std::nullopt;
}

/// The section with the names of all symbols, unless the file is stripped.
inline std::optional<Elf64_Shdr> find_symbol_names(int file) {
  const auto header = read_elf_header(file);
  const auto section = [&](std::uint64_t index) {
    return read_record<Elf64_Shdr>(file, header->e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (std::uint64_t index = header ? header->e_shnum : 0; index-- > 0;) {
    const auto each = section(index);
    if (each && each->sh_type == SHT_SYMTAB) return section(each->sh_link);
  }
  return std::nullopt;
}

/// Any optimiser inlines RangePolicy::begin(), which only returns a member. So it has a symbol only
/// where kernels were compiled without one. The search is bounded, since a program waits for it.
inline bool has_unoptimised_kernels(int file) {
  constexpr std::array<std::string_view, 2> prefixes{"_ZNK6Kokkos11RangePolicyI",
                                                     "_ZNK6Kokkos4Impl15ImplRangePolicyI"};
  constexpr std::uint64_t most_bytes = std::uint64_t{8} << 20U;
  constexpr std::size_t overlap_bytes = 1024;
  const auto names = find_symbol_names(file);
  if (!names) return false;
  std::string block(std::size_t{32} << 10U, '\0');
  for (std::uint64_t done = 0; done < std::min(names->sh_size, most_bytes);
       done += block.size() - overlap_bytes) {
    const ssize_t count =
        pread(file, block.data(), block.size(), static_cast<off_t>(names->sh_offset + done));
    if (count <= 0) break;
    const std::string_view text(block.data(), static_cast<std::size_t>(count));
    for (const std::string_view prefix : prefixes) {
      for (std::size_t at = text.find(prefix); at != std::string_view::npos;
           at = text.find(prefix, at + 1)) {
        if (format::ends_with(text.substr(at, text.find('\0', at) - at), "E5beginEv")) return true;
      }
    }
  }
  return false;
}

}  // namespace quern::interop
