// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/loaded_module.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "recorder/sampler/dwarf.hpp"

namespace quern::recorder::sampler {
namespace {

const char* memory_at(std::uint64_t address) {
  return reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::string_view build_id_in(std::string_view notes, std::size_t alignment) {
  const auto padded = [=](std::size_t bytes) { return (bytes + alignment - 1) & ~(alignment - 1); };
  for (ElfW(Nhdr) note{}; notes.copy(reinterpret_cast<char*>(&note), sizeof note) == sizeof note;) {
    const std::size_t start = std::min(padded(sizeof note + note.n_namesz), notes.size());
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, 3) == "GNU")
      return notes.substr(start, note.n_descsz);
    notes.remove_prefix(std::min(start + padded(note.n_descsz), notes.size()));
  }
  return {};
}

// The segment holds all the constants too. The tables are at its end, and the index says where.
UnwindTables without_constants(UnwindTables tables, std::string_view index_head) {
  constexpr char relative_32_bits = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
  std::int32_t distance = 0;
  if (index_head.size() < 8 || index_head[1] != relative_32_bits) return tables;
  std::memcpy(&distance, &index_head[4], sizeof distance);
  const std::uint64_t start =
      tables.index_address + static_cast<std::uint64_t>(std::min(std::int64_t{distance} + 4, {}));
  const std::uint64_t skipped = start - tables.segment_address;
  if (skipped > tables.segment_bytes) return tables;
  return {tables.segment + skipped, tables.segment_bytes - skipped, start, tables.index_address};
}

}  // namespace

LoadedModule::LoadedModule(const dl_phdr_info& object)
    : name(object.dlpi_name != nullptr ? object.dlpi_name : "") {
  placement.bias = object.dlpi_addr;
  const ElfW(Phdr)* const end = object.dlpi_phdr + object.dlpi_phnum;
  for (const auto* segment = object.dlpi_phdr; segment != end; ++segment) {
    const char* start = memory_at(placement.bias + segment->p_vaddr);
    if (segment->p_type == PT_NOTE && build_id.empty())
      build_id = build_id_in({start, segment->p_memsz}, segment->p_align == 8 ? 8 : 4);
    if (segment->p_type != PT_GNU_EH_FRAME) continue;
    tables.index_address = segment->p_vaddr;
    index_head = {start, std::min<std::size_t>(segment->p_memsz, 256)};
  }
  for (const auto* segment = object.dlpi_phdr; segment != end; ++segment) {
    if (segment->p_type != PT_LOAD) continue;
    const std::uint64_t begin = placement.bias + segment->p_vaddr;
    placement.begin = std::min(placement.begin, begin);
    placement.end = std::max(placement.end, begin + segment->p_memsz);
    if (index_head.empty() || tables.index_address < segment->p_vaddr ||
        tables.index_address + index_head.size() > segment->p_vaddr + segment->p_filesz)
      continue;
    tables = {reinterpret_cast<const std::uint8_t*>(memory_at(begin)), segment->p_filesz,
              segment->p_vaddr, tables.index_address};
    tables = without_constants(tables, index_head);
  }
}

std::string real_path(const std::string& name) {
  std::string path(PATH_MAX, '\0');  // not on the stack, which may be a fibre's
  if (realpath(name.empty() ? "/proc/self/exe" : name.c_str(), path.data()) == nullptr) return name;
  return path.substr(0, path.find('\0'));
}

}  // namespace quern::recorder::sampler
