// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/modules.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "recorder/sampler/dwarf.hpp"

namespace quern::recorder::sampler {

/// A module in memory. It is valid while the loader's lock is held.
struct Modules::Loaded {
  std::string_view name;
  std::string_view build_id;
  std::string_view index_head;
  Placement placement{UINT64_MAX, 0, 0, nullptr};
  UnwindTables tables;

  explicit Loaded(const dl_phdr_info& object);
};

namespace {

constexpr std::size_t most_modules = 4096;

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

std::string real_path(const std::string& name) {
  std::array<char, PATH_MAX> path{};
  return realpath(name.empty() ? "/proc/self/exe" : name.c_str(), path.data()) != nullptr
             ? path.data()
             : name;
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

Modules::Loaded::Loaded(const dl_phdr_info& object)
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

const Placement* Modules::Reading::find(std::uint64_t address) const {
  const auto after =
      std::partition_point(placements_->begin(), placements_->end(),
                           [address](const Placement& each) { return each.begin <= address; });
  return after != placements_->begin() && address < after[-1].end ? &after[-1] : nullptr;
}

// The program may unload a library, and even rewrite its file, while a handler reads its tables.
const Module* Modules::module_for(const Loaded& loaded, bool is_permanent) {
  const auto known = std::find_if(modules_.begin(), modules_.end(), [&](const Module& each) {
    return each.name == loaded.name && each.build_id == loaded.build_id &&
           each.index_head == loaded.index_head;
  });
  if (known != modules_.end()) return &*known;
  if (modules_.size() == most_modules) return nullptr;
  const std::string name(loaded.name);
  Module module{static_cast<std::uint32_t>(modules_.size() + 1),
                name,
                real_path(name),
                std::string(loaded.build_id),
                std::string(loaded.index_head),
                loaded.tables,
                {}};
  if (UnwindTables& tables = module.tables; !is_permanent) {
    module.copy.assign(tables.segment, tables.segment + tables.segment_bytes);
    tables.segment = module.copy.data();
  }
  return &modules_.emplace_back(std::move(module));
}

bool Modules::refresh() {
  if (states_.size() > 1 && readers_ == 0) states_.erase(states_.begin(), states_.end() - 1);

  auto placements = std::make_unique<std::vector<Placement>>();
  std::uint64_t changes = changes_;
  // What the loader lists before itself came with the program, and is never unloaded.
  const std::uint64_t loader = getauxval(AT_BASE);
  bool is_permanent = loader != 0;
  auto visit = [&](const dl_phdr_info& object) noexcept {
    changes = object.dlpi_adds + object.dlpi_subs;
    if (changes == changes_) return false;
    try {
      Loaded loaded(object);
      loaded.placement.module = module_for(loaded, is_permanent);
      if (loaded.placement.module != nullptr) placements->push_back(loaded.placement);
    } catch (const std::bad_alloc&) {
      changes = changes_;
    }
    is_permanent = is_permanent && object.dlpi_addr != loader;
    return changes != changes_;
  };
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        return (*static_cast<decltype(visit)*>(data))(*object) ? 0 : 1;
      },
      &visit);
  if (changes == changes_ && !states_.empty()) return false;

  std::sort(placements->begin(), placements->end(),
            [](const Placement& a, const Placement& b) { return a.begin < b.begin; });
  current_ = states_.emplace_back(std::move(placements)).get();
  changes_ = changes;
  return true;
}

}  // namespace quern::recorder::sampler
