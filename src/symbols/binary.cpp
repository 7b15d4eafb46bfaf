// SPDX-License-Identifier: Apache-2.0
#include "symbols/binary.hpp"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "symbols/unit.hpp"

namespace quern::symbols {
namespace {

using Session = std::unique_ptr<Dwfl, void (*)(Dwfl*)>;

class ElfBinary : public Binary {
 public:
  ElfBinary(Session session, Dwfl_Module* module);

  model::SourceFrames frames_at(std::uint64_t address) override;
  std::vector<Piece> function_around(std::uint64_t address) override;
  std::optional<model::MachineCode> code_around(std::uint64_t address) override;

 private:
  struct Symbol {
    std::uint64_t begin;
    std::uint64_t end;
    const char* name;
  };
  struct UnitRange {
    std::uint64_t begin;
    std::uint64_t end;
    std::size_t number;
  };
  struct LazyUnit {
    Dwarf_Die skeleton;
    Dwarf_Die entries;
    std::optional<Unit> index;
  };

  template <typename Entry>
  static const Entry* holding(const std::vector<Entry>& entries, std::uint64_t address) {
    const auto after = std::partition_point(
        entries.begin(), entries.end(), [&](const Entry& each) { return each.begin <= address; });
    return after != entries.begin() && address < after[-1].end ? &after[-1] : nullptr;
  }

  void list_symbols(Dwfl_Module* module);
  void list_units(Dwarf* dwarf);
  Unit* unit_at(std::uint64_t address);

  Session session_;
  Elf* elf_;
  std::vector<Symbol> symbols_;
  std::vector<UnitRange> unit_ranges_;
  std::vector<LazyUnit> units_;
};

ElfBinary::ElfBinary(Session session, Dwfl_Module* module) : session_(std::move(session)) {
  Dwarf_Addr bias = 0;
  elf_ = dwfl_module_getelf(module, &bias);
  list_symbols(module);
  if (Dwarf* dwarf = dwfl_module_getdwarf(module, &bias)) list_units(dwarf);
}

// Of the names at one address, that with the fewest underscores in front is the one people know. It
// is sorted last, since that is the one that a look-up finds.
void ElfBinary::list_symbols(Dwfl_Module* module) {
  for (int index = 0, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
      symbols_.push_back({address, address + symbol.st_size, name});
  }
  const auto key = [](const Symbol& symbol) {
    const std::string_view name = symbol.name;
    return std::tuple(~name.find_first_not_of('_'), ~name.size());
  };
  // Names may take hundreds of megabytes, so only those that share an address are read.
  std::stable_sort(symbols_.begin(), symbols_.end(), [&](const Symbol& a, const Symbol& b) {
    return a.begin != b.begin ? a.begin < b.begin : key(a) < key(b);
  });
}

// Not by .debug_aranges, which Clang leaves out.
void ElfBinary::list_units(Dwarf* dwarf) {
  Dwarf_Die skeleton;
  Dwarf_Die split;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &skeleton, &split) == 0;) {
    for_each_range(skeleton, [this](std::uint64_t begin, std::uint64_t end) {
      unit_ranges_.push_back({begin, end, units_.size()});
    });
    units_.push_back({skeleton, split.addr != nullptr ? split : skeleton, {}});
  }
  std::sort(unit_ranges_.begin(), unit_ranges_.end(),
            [](const UnitRange& a, const UnitRange& b) { return a.begin < b.begin; });
}

Unit* ElfBinary::unit_at(std::uint64_t address) {
  const UnitRange* range = holding(unit_ranges_, address);
  if (range == nullptr) return nullptr;
  LazyUnit& unit = units_[range->number];
  return unit.index ? &*unit.index : &unit.index.emplace(unit.skeleton, unit.entries);
}

model::SourceFrames ElfBinary::frames_at(std::uint64_t address) {
  Unit* unit = unit_at(address);
  model::SourceFrames frames = unit != nullptr ? unit->frames_at(address) : model::SourceFrames{};
  if (const Symbol* symbol = holding(symbols_, address)) {
    if (frames.empty()) frames.emplace_back();
    const std::string_view name = symbol->name;
    frames.front().function = demangled(std::string(name.substr(0, name.find('@'))).c_str());
  }
  return frames;
}

std::vector<Binary::Piece> ElfBinary::function_around(std::uint64_t address) {
  const Symbol* symbol = holding(symbols_, address);
  if (symbol == nullptr) return {};
  Unit* unit = unit_at(address);
  std::vector<std::uint64_t> edges;
  if (unit != nullptr) edges = unit->boundaries(symbol->begin, symbol->end);
  edges.insert(edges.end(), {symbol->begin, symbol->end});
  std::sort(edges.begin(), edges.end());
  std::vector<Piece> pieces;
  for (std::size_t edge = 1; edge < edges.size(); ++edge) {
    if (edges[edge - 1] < edges[edge]) pieces.push_back({edges[edge - 1], edges[edge]});
  }
  return pieces;
}

std::optional<model::MachineCode> ElfBinary::code_around(std::uint64_t address) {
  const Symbol* symbol = holding(symbols_, address);
  GElf_Ehdr header{};
  if (symbol == nullptr || symbol->end - symbol->begin > model::most_function_bytes ||
      gelf_getehdr(elf_, &header) == nullptr || header.e_machine != EM_X86_64)
    return std::nullopt;
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type != PT_LOAD || symbol->begin < segment.p_vaddr ||
        symbol->end > segment.p_vaddr + segment.p_filesz)
      continue;
    const Elf_Data* data = elf_getdata_rawchunk(
        elf_, static_cast<std::int64_t>(segment.p_offset + symbol->begin - segment.p_vaddr),
        symbol->end - symbol->begin, ELF_T_BYTE);
    if (data != nullptr)
      return model::MachineCode{symbol->begin,
                                {static_cast<const char*>(data->d_buf), data->d_size}};
  }
  return std::nullopt;
}

}  // namespace

bool can_name_code() { return true; }

std::unique_ptr<Binary> Binary::open(const model::Module& module) {
  // libdw would ask these servers for what it misses, and a compute node would wait in vain.
  unsetenv("DEBUGINFOD_URLS");
  static const Dwfl_Callbacks callbacks{nullptr, dwfl_standard_find_debuginfo,
                                        dwfl_offline_section_address, nullptr};
  const std::string path(module.path);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return nullptr;
  Session session(dwfl_begin(&callbacks), dwfl_end);
  Dwfl_Module* reported = dwfl_report_elf(session.get(), "", path.c_str(), -1, 0, true);
  if (reported == nullptr || dwfl_report_end(session.get(), nullptr, nullptr) != 0) return nullptr;

  const unsigned char* id = nullptr;
  GElf_Addr id_address = 0;
  const int id_bytes = std::max(dwfl_module_build_id(reported, &id, &id_address), 0);
  if (module.build_id !=
      std::string_view(reinterpret_cast<const char*>(id), static_cast<std::size_t>(id_bytes)))
    return nullptr;
  return std::make_unique<ElfBinary>(std::move(session), reported);
}

}  // namespace quern::symbols
