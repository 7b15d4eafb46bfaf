// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/modules.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "recorder/io.hpp"

namespace quern::recorder::sampler {

/// What is copied of a module while the loader's lock keeps it in memory.
struct Modules::Loaded {
  std::string name;
  std::string build_id;
  Placement placement{UINT64_MAX, 0, 0, nullptr};
  UnwindTables tables;
  std::uint64_t tables_offset = 0;  ///< in its file
  std::string index_head;
  bool is_permanent = false;

  explicit Loaded(const dl_phdr_info& object);
};

namespace {

constexpr std::size_t most_modules = 4096;

const char* memory_at(std::uint64_t address) {
  return reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::string build_id_in(std::string_view notes, std::size_t alignment) {
  const auto padded = [=](std::size_t bytes) { return (bytes + alignment - 1) & ~(alignment - 1); };
  for (ElfW(Nhdr) note{}; notes.copy(reinterpret_cast<char*>(&note), sizeof note) == sizeof note;) {
    const std::size_t start = std::min(padded(sizeof note + note.n_namesz), notes.size());
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, 3) == "GNU")
      return std::string(notes.substr(start, note.n_descsz));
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

// The program may unload a library while a handler reads its tables, so they get a mapping of their
// own. The file may have been replaced since it was loaded.
UnwindTables map_tables(const std::string& path, UnwindTables tables, std::uint64_t offset,
                        std::string_view index_head) {
  const File file(path, O_RDONLY);
  struct stat status {};
  if (file.error() != 0 || fstat(file.descriptor(), &status) != 0 ||
      static_cast<std::uint64_t>(status.st_size) < offset + tables.segment_bytes)
    return {};
  const std::uint64_t slack = offset % static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  void* mapping = mmap(nullptr, slack + tables.segment_bytes, PROT_READ, MAP_PRIVATE,
                       file.descriptor(), static_cast<off_t>(offset - slack));
  if (mapping == MAP_FAILED) return {};
  tables.segment = static_cast<const std::uint8_t*>(mapping) + slack;
  if (std::memcmp(tables.segment + (tables.index_address - tables.segment_address),
                  index_head.data(), index_head.size()) == 0)
    return tables;
  munmap(mapping, slack + tables.segment_bytes);
  return {};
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
    index_head.assign(start, std::min<std::size_t>(segment->p_memsz, 256));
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
    tables_offset = segment->p_offset;
  }
  is_permanent = name.empty() || placement.begin == getauxval(AT_SYSINFO_EHDR);
}

const Placement* Modules::Reading::find(std::uint64_t address) const {
  const auto after =
      std::partition_point(placements_->begin(), placements_->end(),
                           [address](const Placement& each) { return each.begin <= address; });
  return after != placements_->begin() && address < after[-1].end ? &after[-1] : nullptr;
}

const Module* Modules::module_for(const Loaded& loaded) {
  const auto known = std::find_if(modules_.begin(), modules_.end(), [&](const Module& each) {
    return each.name == loaded.name && each.build_id == loaded.build_id;
  });
  if (known != modules_.end()) return &*known;
  if (modules_.size() == most_modules) return nullptr;
  const std::string path = real_path(loaded.name);
  const bool needs_mapping = !loaded.is_permanent && loaded.tables.segment != nullptr;
  return &modules_.emplace_back(Module{
      static_cast<std::uint32_t>(modules_.size() + 1), loaded.name, path, loaded.build_id,
      needs_mapping ? map_tables(path, loaded.tables, loaded.tables_offset, loaded.index_head)
                    : loaded.tables});
}

bool Modules::refresh() {
  if (states_.size() > 1 && readers_ == 0) states_.erase(states_.begin(), states_.end() - 1);

  struct Walk {
    std::uint64_t known_changes;
    std::uint64_t changes;
    std::vector<Loaded> loaded;
  } walk{changes_, changes_, {}};
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* data) noexcept {
    Walk& own = *static_cast<Walk*>(data);
    own.changes = object->dlpi_adds + object->dlpi_subs;
    try {
      if (own.changes != own.known_changes) own.loaded.emplace_back(*object);
    } catch (const std::bad_alloc&) {
      own.changes = own.known_changes;
    }
    return static_cast<int>(own.changes == own.known_changes);
  };
  dl_iterate_phdr(visit, &walk);
  if (walk.changes == changes_ && !states_.empty()) return false;

  auto placements = std::make_unique<std::vector<Placement>>();
  for (Loaded& loaded : walk.loaded) {
    loaded.placement.module = module_for(loaded);
    if (loaded.placement.module != nullptr) placements->push_back(loaded.placement);
  }
  std::sort(placements->begin(), placements->end(),
            [](const Placement& a, const Placement& b) { return a.begin < b.begin; });
  current_ = states_.emplace_back(std::move(placements)).get();
  changes_ = walk.changes;
  return true;
}

}  // namespace quern::recorder::sampler
