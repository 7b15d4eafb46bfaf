// SPDX-License-Identifier: Apache-2.0
#include "symbols/unit.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "format/affixes.hpp"

namespace quern::symbols {
namespace {

constexpr const char* nameless = "{lambda()}";

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

Dwarf_Die declaration_of(Dwarf_Die entry) {
  for (int hops = 0; hops < 8; ++hops) {
    Dwarf_Attribute link;
    if (dwarf_attr(&entry, DW_AT_abstract_origin, &link) == nullptr &&
        dwarf_attr(&entry, DW_AT_specification, &link) == nullptr)
      break;
    if (Dwarf_Die target; dwarf_formref_die(&link, &target) != nullptr) entry = target;
  }
  return entry;
}

bool names_a_scope(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_subprogram || tag == DW_TAG_module;
}

template <typename Visit>
void for_each_child(Dwarf_Die& entry, Visit visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&entry, &child); end == 0; end = dwarf_siblingof(&child, &child))
    visit(child, dwarf_tag(&child));
}

}  // namespace

std::string demangled(const char* name) {
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> text(
      name[0] == '_' && name[1] == 'Z' ? abi::__cxa_demangle(name, nullptr, nullptr, &status)
                                       : nullptr,
      std::free);
  return text ? text.get() : name;
}

// Most entries are of inlined calls, and are left until an address is in their function.
Unit::Unit(Dwarf_Die skeleton, Dwarf_Die entries) : skeleton_(skeleton) {
  struct Visit {
    Dwarf_Die entry;
    std::optional<Dwarf_Die> named_parent;
  };
  for (std::vector<Visit> pending{{entries, {}}}; !pending.empty();) {
    Visit visit = pending.back();
    pending.pop_back();
    if (const int tag = dwarf_tag(&visit.entry); names_a_scope(tag)) {
      if (visit.named_parent) parents_[visit.entry.addr] = *visit.named_parent;
      visit.named_parent = visit.entry;
      if (tag == DW_TAG_subprogram) {
        for_each_range(visit.entry, [&](std::uint64_t begin, std::uint64_t end) {
          functions_.push_back({begin, end, visit.entry});
        });
      }
    }
    for_each_child(visit.entry, [&](Dwarf_Die child, int tag) {
      if (names_a_scope(tag) || tag == DW_TAG_lexical_block)
        pending.push_back({child, visit.named_parent});
    });
  }
  std::sort(functions_.begin(), functions_.end(),
            [](const Scope& a, const Scope& b) { return a.begin < b.begin; });
}

std::vector<Unit::Scope>& Unit::scopes_in(const Dwarf_Die& function) {
  const auto [known, is_new] = scopes_.try_emplace(function.addr);
  std::vector<Scope>& scopes = known->second;
  for (std::vector<Dwarf_Die> pending(is_new ? 1 : 0, function); !pending.empty();) {
    Dwarf_Die entry = pending.back();
    pending.pop_back();
    if (dwarf_tag(&entry) != DW_TAG_lexical_block)
      for_each_range(entry, [&](std::uint64_t begin, std::uint64_t end) {
        scopes.push_back({begin, end, entry});
      });
    for_each_child(entry, [&](Dwarf_Die child, int tag) {
      if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) pending.push_back(child);
    });
  }
  return scopes;
}

// A function that is local to its file has no mangled name, and is named by the scopes around it.
std::string Unit::name_of(Dwarf_Die entry) const {
  std::string name;
  for (int depth = 0; depth < 32; ++depth) {
    entry = declaration_of(entry);
    const bool is_function = dwarf_tag(&entry) == DW_TAG_subprogram;
    const char* mangled = is_function ? text_of(entry, DW_AT_linkage_name) : nullptr;
    const char* own = dwarf_diename(&entry);
    const std::string scope = mangled != nullptr                      ? demangled(mangled)
                              : own != nullptr                        ? own
                              : dwarf_tag(&entry) == DW_TAG_namespace ? "(anonymous namespace)"
                                                                      : nameless;
    const auto parent = parents_.find(entry.addr);
    // With -g1 there are no types, and so a lambda's body has no scope.
    if (name.empty() && scope.rfind("operator()", 0) == 0 && parent == parents_.end())
      return nameless;
    name.insert(0, name.empty() ? scope : scope + "::");
    if (mangled != nullptr || parent == parents_.end()) break;
    entry = parent->second;
  }
  return name;
}

// A compiler that was given a relative path records that.
std::string Unit::path_of(const char* file) {
  const char* folder = text_of(skeleton_, DW_AT_comp_dir);
  if (file[0] == '/' || folder == nullptr || folder[0] != '/') return file;
  return (std::filesystem::path(folder) / file).lexically_normal();
}

void Unit::set_call_site(Dwarf_Die& call, model::SourceFrame& frame) {
  Dwarf_Files* files = nullptr;
  const char* file = dwarf_getsrcfiles(&skeleton_, &files, nullptr) == 0
                         ? dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr)
                         : nullptr;
  frame.line = static_cast<std::uint32_t>(number_of(call, DW_AT_call_line));
  if (file != nullptr && frame.line != 0) frame.file = path_of(file);
}

model::SourceFrames Unit::frames_at(std::uint64_t address) {
  model::SourceFrames frames;
  const auto after =
      std::partition_point(functions_.begin(), functions_.end(),
                           [address](const Scope& each) { return each.begin <= address; });
  if (after != functions_.begin() && address < after[-1].end) {
    for (Scope& scope : scopes_in(after[-1].entry)) {
      if (address < scope.begin || address >= scope.end) continue;
      if (!frames.empty()) set_call_site(scope.entry, frames.back());
      frames.push_back({name_of(scope.entry), {}, 0});
    }
  }
  Dwarf_Line* row = dwarf_getsrc_die(&skeleton_, address);
  const char* file = row != nullptr ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  int line = 0;
  if (file == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return frames;
  if (frames.empty()) frames.emplace_back();
  frames.back().file = path_of(file);
  frames.back().line = static_cast<std::uint32_t>(line);
  for (model::SourceFrame& frame : frames) {
    if (frame.function == nameless && !frame.file.empty())
      frame.function = std::string(model::lambda_in).append(format::file_name_of(frame.file));
  }
  return frames;
}

std::vector<std::uint64_t> Unit::boundaries(std::uint64_t begin, std::uint64_t end) {
  std::vector<std::uint64_t> addresses;
  const auto add = [&](std::uint64_t address) {
    if (address > begin && address < end) addresses.push_back(address);
  };
  Dwarf_Lines* rows = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&skeleton_, &rows, &count) != 0) count = 0;
  for (std::size_t row = 0; row < count; ++row) {
    if (Dwarf_Addr address = 0; dwarf_lineaddr(dwarf_onesrcline(rows, row), &address) == 0)
      add(address);
  }
  for (const Scope& function : functions_) {
    if (function.end <= begin || function.begin >= end) continue;
    for (const Scope& scope : scopes_in(function.entry)) {
      add(scope.begin);
      add(scope.end);
    }
  }
  return addresses;
}

}  // namespace quern::symbols
